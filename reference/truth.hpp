#pragma once

#include <cmath>
#include <complex>
#include <stdexcept>
#include <string>
#include <vector>

#include "assay/core/literal.hpp"

namespace assay::reference {

/// The allowance in radii. It covers implementations that order a formula differently.
inline constexpr long double radii_allowed = 4;

/// What stands in for infinite inputs. Where both stand-ins give one value, that is the limit.
enum class Infinities { as_they_are, huge_and_rising, huge_and_falling };

/// What one element of a result must be.
struct TrueElement {
  std::complex<long double> value;
  /// The most that rounding can have added. Infinite where nothing can be said.
  long double radius = 0;
  /// Half the width of a free choice, such as a subgradient.
  long double slack = 0;
  /// Copied from an input, so even the sign of a zero counts.
  bool moved = false;
  /// An input's square, or a value on the way, left the normal range.
  bool strained = false;
  /// Another standard formula meets inf - inf or 0 · inf here.
  bool may_be_nan = false;

  long double allowance() const { return radii_allowed * radius + slack; }
  bool is_unknown() const { return !std::isfinite(allowance()); }
  /// The value of `dtype` that is closest to the truth.
  Number nearest(DType dtype) const;
};

struct TrueTensor {
  DType dtype;
  Shape shape;
  std::vector<TrueElement> elements;

  Literal nearest() const;
};

/// One tensor for each result of a step.
using Truth = std::vector<TrueTensor>;

/// The step breaks a rule of its operator, so every implementation must refuse it.
struct Invalid : std::invalid_argument {
  Invalid(std::string label, const std::string& cause)
      : std::invalid_argument(cause), rule(std::move(label)) {}
  /// A stable name, such as "matmul.inner".
  std::string rule;
};

/// The step has no agreed result, as when NaN is cast to an integer.
struct Unspecified : std::domain_error {
  using std::domain_error::domain_error;
};

}  // namespace assay::reference
