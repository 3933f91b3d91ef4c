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

/// hypot, which is slow, is needed only where a square leaves the range.
inline long double modulus(long double re, long double im) {
  const long double square = re * re + im * im;
  return square > 0x1p-16000L && square < 0x1p16000L ? std::sqrt(square)
         : im == 0                                   ? std::abs(re)
                                                     : std::hypot(re, im);
}
inline long double modulus(std::complex<long double> z) {
  return z.imag() == 0 ? std::abs(z.real()) : modulus(z.real(), z.imag());
}

/// What stands in for infinite inputs. Where both stand-ins give one value, that is the limit.
enum class Infinities { as_they_are, huge_and_rising, huge_and_falling };

/// What an implementation may have made of values outside the normal range.
enum class RangeFault {
  none,
  /// Each value below it may have become zero, or all of them did.
  flushes_some,
  flushes_all,
  /// Values above it became infinite.
  overflows,
  /// So did those that rounding or another order could take there, sums upwards or downwards first.
  overflows_up,
  overflows_down,
};

/// Where a range fault made a value infinite: nowhere, in this value, or on the way to it.
enum class Overflow { none, here, earlier };

/// What one element of a result must be.
struct TrueElement {
  std::complex<long double> value;
  /// The most that rounding can have added. Infinite where nothing can be said.
  long double radius = 0;
  /// Half the width of a free choice, such as a subgradient.
  long double slack = 0;
  /// Copied from an input, so even the sign of a zero counts.
  bool moved = false;
  /// Some value of the step is outside the normal range, so a range fault could change this one.
  bool is_near_range_end = false;
  Overflow overflow = Overflow::none;
  /// A range fault flushed a value that it depends on.
  bool has_underflowed = false;
  /// Another standard formula meets inf - inf or 0 · inf here.
  bool may_be_nan = false;
  /// Where no one ball says it: the answer is in one of these. One whose value is not finite stands
  /// for every infinity and NaN. An unknown element with no choices is open, and admits anything.
  std::vector<TrueElement> choices;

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

/// The reference has no result for the step. The message is a noun phrase that says what for.
struct Unspecified : std::domain_error {
  using std::domain_error::domain_error;
};

/// Nobody defines one, as when NaN is cast to an integer. Even a crash is no finding.
struct Undefined : Unspecified {
  using Unspecified::Unspecified;
};

/// PyTorch gives a result or an error, and the reference does not know which. A crash is a finding.
struct NotModelled : Unspecified {
  using Unspecified::Unspecified;
};

}  // namespace assay::reference
