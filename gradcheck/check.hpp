#pragma once

// Everything that `assay gradcheck` does with a function. docs/gradcheck.md is the manual.

#include "assay/gradcheck/against_reference.hpp"

namespace assay::gradcheck {

struct Options {
  std::vector<std::string> modes{"vjp"};
  int order = 1;
  std::uint64_t seed = 0;
  std::int64_t budget = 20'000;
  bool traces_steps = false;
  /// Whether it also tries inputs with zeros and with ties.
  bool tries_kinks = false;
  std::function<std::int64_t()> evaluations_left = [] { return INT64_MAX; };
};

/// By finite differences, or against `reference` if there is one. Throws BadFunction.
std::vector<Result> check(const Function& function, const Function& reference,
                          const InputSource& inputs, const Options& options);

Outcome outcome_of(std::span<const Result> results);

}  // namespace assay::gradcheck
