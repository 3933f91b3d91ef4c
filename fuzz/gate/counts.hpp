// How many of each operator's steps the gate decided, and how many failed.
#pragma once

#include <array>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "assay/fuzz/search/tally.hpp"

namespace assay::fuzz {

struct OperatorCount {
  /// The digest of its cases. It covers the generator, the seed, the depth and the filters.
  std::string cases;
  std::int64_t steps = 0, decided = 0;
  /// Those that were at least imprecise, at least wrong, and crashes.
  std::array<std::int64_t, 3> failed{};
  /// The marks of the cases that failed, with spaces between them.
  std::string marks;
};

using OperatorCounts = std::map<std::string, OperatorCount>;

/// What a tally has, laid over what was `known` of other operators.
OperatorCounts operator_counts(const Tally& tally, OperatorCounts known = {});

bool has_recorded_cases(const OperatorCounts& known, const Tally& tally, const std::string& op);

/// An operator that fails more often on the same cases.
struct HigherCount {
  std::string op, phrase;
  /// The shortest case that did not fail so before.
  std::string program;
};

std::vector<HigherCount> higher_counts(const OperatorCounts& known, const Tally& tally,
                                       const std::set<std::string>& flaky);

/// A phrase for each whose share of decided steps is under half of what it was. Under filters that
/// share differs by itself, so then only the same cases are compared.
std::vector<std::string> mostly_lost(const OperatorCounts& known, const Tally& tally,
                                     bool is_filtered);

}  // namespace assay::fuzz
