#pragma once

// Checks that end by throwing, for laws that ask many things in a row.

#include <functional>
#include <stdexcept>

#include "assay/oracles/judging/judge.hpp"

namespace assay::properties {

struct EndedCheck : std::runtime_error {
  EndedCheck(Verdict verdict, const std::string& reason)
      : std::runtime_error(reason), verdict(verdict) {}
  Verdict verdict;
};

[[noreturn]] inline void break_law(const std::string& reason) {
  throw EndedCheck(Verdict::wrong, reason);
}

inline void expect(bool holds, std::string_view otherwise) {
  if (!holds) break_law(std::string(otherwise));
}

/// `ok` if the check returns. Any other exception than its own end is a crash of the subject.
inline oracles::Judgement judgement_of(const std::function<void()>& check) {
  try {
    check();
  } catch (const EndedCheck& ended) {
    return {ended.verdict, ended.what()};
  } catch (const std::exception& error) {
    return {Verdict::crash, error.what()};
  }
  return {};
}

}  // namespace assay::properties
