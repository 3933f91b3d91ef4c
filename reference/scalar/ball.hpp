#pragma once

// Error balls, and how the four operations carry and add error. docs/judge.md derives the bounds.

#include <cmath>
#include <limits>

#include "assay/reference/allowances/table.hpp"
#include "assay/reference/scalar/noise.hpp"
#include "assay/reference/scalar/real.hpp"
#include "assay/reference/truth.hpp"

namespace assay::reference {

inline constexpr Width unbounded = std::numeric_limits<Width>::infinity();

/// A true value, and how far from it an honest implementation can be.
struct Ball {
  Real re, im;
  /// `re` in few digits, which is enough for bounds and for ordering.
  Width centre = 0;
  /// The most that rounding can have added.
  Width radius = 0;
  /// Half the width of a free choice, such as a subgradient. It is never scaled.
  Width slack = 0;
  /// An exact complex product whose parts are sums, so a library may add to them term by term.
  bool has_inner_sums = false;

  Ball() = default;
  Ball(const Real& real, const Real& imaginary = {})
      : re(real), im(imaginary), centre(re.approximate()) {}
  static Ball unknown();

  Width magnitude() const {
    return im.is_zero() ? std::abs(centre) : modulus(centre, im.approximate());
  }
  Width allowance() const { return radii_allowed * radius + slack; }
  bool is_exact() const { return radius == 0 && slack == 0; }
  bool is_unknown() const { return !(allowance() < unbounded); }
  bool is_finite() const { return re.is_finite() && im.is_finite(); }
  bool is_nan() const { return re.is_nan() || im.is_nan(); }
  bool is_zero() const { return re.is_zero() && im.is_zero(); }
  bool may_be_zero() const { return !is_exact() && !(magnitude() > allowance()); }
};

/// The arithmetic that an implementation is assumed to work in.
struct Precision {
  FloatFormat format;
  Width unit_roundoff, largest, smallest_normal;
  /// The absolute error of a result that underflows.
  Width quantum;
  bool flushes;
  Allowances allowances;
  /// If set, errors are also drawn and added to the values.
  Noise* noise = nullptr;

  static Precision of(DType dtype, bool flushes_subnormals);
  bool holds(const Real& x) const;
  bool leaves_normal_range(Width magnitude) const;
};

/// Whether the allowance reaches past the largest finite number.
inline bool may_overflow(const Ball& x, const Precision& precision) {
  return x.is_finite() && x.magnitude() + x.allowance() > precision.largest;
}

/// Adds the error of `roundoffs` roundings: each is u·|x| and one quantum. `weight` is the part of
/// a single rounding's bound that goes into the radius. At 1, four times the bound is allowed.
Ball with_error(Ball x, Width roundoffs, const Precision& precision, Width weight = 1);
/// Adds one rounding, unless `x` is exact and representable.
Ball rounded(const Ball& x, const Precision& precision, Width weight = 1);

/// Adds `extra` to the radius. An error that `leans` may go the same way in every element.
Ball widened(Ball x, Width extra, const Precision& precision, bool leans = false);

/// `x` with its value moved by these amounts.
Ball moved(Ball x, Width re, Width im);

Ball product(const Ball& a, const Ball& b, const Precision& precision);
/// Carries the operands' errors only: whether an exact quotient rounds is the caller's to say.
Ball unrounded_quotient(const Ball& a, const Ball& b);

}  // namespace assay::reference
