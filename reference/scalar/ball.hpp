#pragma once

// Error balls, and how the four operations carry and add error. docs/judge.md derives the bounds.

#include <cmath>
#include <limits>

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
  /// An input whose square leaves the normal range.
  bool extreme = false;
  /// Computed from an extreme input, or through a value that left the normal range.
  bool strained = false;
  /// An exact complex product whose parts are sums, so a library may add to them term by term.
  bool has_inner_sums = false;

  Ball() = default;
  Ball(const Real& real, const Real& imaginary = {})
      : re(real), im(imaginary), centre(re.approximate()) {}
  static Ball unknown();

  Width magnitude() const {
    return im.is_zero() ? std::abs(centre) : std::hypot(centre, im.approximate());
  }
  Width allowance() const { return radii_allowed * radius + slack; }
  bool is_exact() const { return radius == 0 && slack == 0; }
  bool is_unknown() const { return !(allowance() < unbounded); }
  bool is_finite() const { return re.is_finite() && im.is_finite(); }
  bool is_nan() const { return re.is_nan() || im.is_nan(); }
  bool is_zero() const { return re.is_zero() && im.is_zero(); }
  bool may_be_zero() const { return !is_exact() && !(magnitude() > allowance()); }
  bool gives_excuse() const { return extreme || strained; }
};

/// The arithmetic that an implementation is assumed to work in.
struct Precision {
  FloatFormat format;
  Width unit_roundoff, largest, smallest_normal;
  /// The absolute error of a result that underflows.
  Width quantum;
  bool flushes;

  static Precision of(DType dtype, bool flushes_subnormals);
  bool holds(const Real& x) const;
  bool leaves_normal_range(Width magnitude) const;
};

/// Adds the error of `roundoffs` roundings: each is u·|x| and one quantum.
Ball with_error(Ball x, Width roundoffs, const Precision& precision);
/// Adds one rounding, unless `x` is exact and representable.
Ball rounded(const Ball& x, const Precision& precision);

/// A sum in any order. It adds (n-1)·u·Σ|xᵢ|, or nothing when every partial sum is representable.
class RunningSum {
 public:
  void add(const Ball& term);
  Ball total(const Precision& precision) const;
  /// Σ|xᵢ|, with each term at the far end of its allowance.
  Width reach() const { return reach_; }

 private:
  bool is_exact(const Precision& precision) const;

  Real re_, im_;
  Width radius_ = 0, slack_ = 0, reach_ = 0;
  std::int64_t count_ = 0;
  long last_bit_ = std::numeric_limits<Width>::max_exponent - 1;
  bool strained_ = false, has_inner_sums_ = false;
};

Ball product(const Ball& a, const Ball& b, const Precision& precision);
/// Carries the operands' errors only: whether an exact quotient rounds is the caller's to say.
Ball unrounded_quotient(const Ball& a, const Ball& b);

}  // namespace assay::reference
