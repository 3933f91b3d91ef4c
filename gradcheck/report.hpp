#pragma once

#include <optional>
#include <string>
#include <vector>
#include "assay/core/literal.hpp"

namespace assay::gradcheck {

/// In the order of gravity.
enum class Outcome { pass, inconclusive, fail };

/// A check that would have missed an error of this share is inconclusive.
inline constexpr double required_sensitivity = 0.05;

struct Discrepancy {
  /// The path of the tensor, and the element in it, such as "[2,3]".
  std::string leaf;
  std::string element;
  /// Which derivative of it: "of output[1]", "under a random cotangent", ...
  std::string context;
  double given = 0;
  double expected = 0;
  double uncertainty = 0;
  std::vector<std::string> patterns;
};

/// |given - expected| in units of the uncertainty, so that over 1 is an error.
struct ErrorMap {
  std::string leaf;
  std::size_t columns = 0;
  /// Row by row. There is a row for each output element, or one for a random cotangent.
  std::vector<double> errors;
  /// The dtype and the shape of the leaf, which name its elements.
  Literal like;
  /// |given - expected| for each of `errors`.
  std::vector<double> differences;
};

struct StepError {
  double step;
  /// Between the given derivative and the one-sided differences.
  double left;
  double right;
};

struct Result {
  /// "vjp by finite differences", ...
  std::string title;
  Outcome outcome = Outcome::pass;
  /// The cause, or the advice, where a discrepancy does not say it all.
  std::string reason;
  std::optional<Discrepancy> discrepancy;
  /// The smallest error in one element that would have shown, as a share of the derivative.
  std::optional<double> sensitivity;
  std::vector<std::string> notes;
  std::vector<ErrorMap> maps;
  /// For the element of the discrepancy, or else the one that came closest to being one.
  std::vector<StepError> steps;
};

struct Report {
  std::string function;
  Outcome outcome = Outcome::pass;
  std::vector<Result> results;
  std::int64_t evaluations = 0;
};

}  // namespace assay::gradcheck
