#pragma once

// Everything that `assay gradcheck` does with a function. docs/gradcheck.md is the manual.

#include "assay/gradcheck/problem.hpp"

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
  /// Judges the function against itself in float64, in a mode. By default it is taken as opaque.
  std::function<Result(const std::string&)> against_float64;
};

/// By finite differences. Throws BadFunction.
std::vector<Result> check(const Function& function, const Leaves& inputs, const Options& options);

Outcome outcome_of(std::span<const Result> results);

}  // namespace assay::gradcheck
