// Whether a baseline that accepts one fault of an operator lets a second one in.
#pragma once

#include <string>
#include <vector>

#include "assay/fuzz/search/plan.hpp"
#include "assay/mutants/mutant.hpp"

namespace assay::mutants {

struct Pair {
  std::string accepted, added;
  bool is_caught = false;
};

struct PairReport {
  std::vector<Pair> pairs;
  /// The faults that fail the gate under their own baseline.
  std::vector<std::string> false_alarms;
  /// The pairs whose second fault the gate misses with no baseline too.
  int left_out = 0;

  bool passes() const;
  std::string text() const;
  std::string json() const;
};

/// Every ordered pair of faults in one operator.
PairReport score_pairs(const Mutants& faults, const fuzz::Plan& gate);

}  // namespace assay::mutants
