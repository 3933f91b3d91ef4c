#pragma once

// The check by finite differences: which directions to probe, and the verdict.

#include "assay/gradcheck/problem.hpp"

namespace assay::gradcheck {

struct SearchOptions {
  bool is_forward = false;
  /// Evaluations, for a function of up to 5,000 elements. A larger one gets fewer in proportion.
  std::int64_t budget = 20'000;
  /// Whether to measure the error at every step size, for a picture.
  bool traces_steps = false;
  /// What is left of the whole check's budget for this search.
  std::int64_t most = INT64_MAX;
};

/// Throws Ended or BadFunction.
Result search(Problem& problem, const SearchOptions& options, Random& random);

}  // namespace assay::gradcheck
