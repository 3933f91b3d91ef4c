#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "assay/oracles/judge.hpp"

namespace assay::fuzz {

/// A step that failed on some back end.
struct Failure {
  Program program;
  std::size_t step;
  oracles::Judgement judgement;
};

/// The first failure among a program's judgements, or the first that is not fragile.
std::optional<Failure> gravest_failure(const Program& program,
                                       const std::vector<oracles::Judgement>& judgements);

/// What a failure is, apart from its numbers. One defect has one such description once it is
/// shrunk.
struct Traits {
  std::set<std::string> operators;
  std::string mode;
  /// `imprecise` counts as `wrong`.
  Verdict kind;
  /// What the case has beyond a dense f32 tensor of a few ordinary numbers: "16bit", "strided", ...
  std::set<std::string> features;

  static Traits of(const Failure& failure);
  /// Such as "gelu-vjp-wrong-strided".
  std::string id() const;
  /// Whether an unshrunk failure could be this defect again.
  bool may_explain(const Traits& raw) const;
};

/// What one implementation gave for the element at fault, or why it gave nothing.
struct Answer {
  std::string backend;
  std::string text;
};

struct Finding {
  std::string id;
  Failure failure;
  /// The back end at fault first.
  std::vector<Answer> answers;
  /// How many cases failed in a way that this finding explains.
  std::int64_t hits = 1;
  std::string case_file;

  Verdict verdict() const { return failure.judgement.verdict; }
  /// Several are joined by "+".
  std::string op() const;
  std::string mode() const { return mode_of(failure.program, failure.step); }
  std::int64_t operator_steps() const;
  std::int64_t largest_input() const;
};

/// Runs a failure on another back end and tells what that gives at the same place.
Answer answer_of(oracles::Backend& backend, const Failure& failure);
/// What the back end at fault gave.
Answer own_answer(const std::string& backend, const Failure& failure);

}  // namespace assay::fuzz
