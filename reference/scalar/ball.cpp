#include "assay/reference/scalar/ball.hpp"

#include <algorithm>

namespace assay::reference {
namespace {

/// Complex arithmetic on infinities and NaN has no agreed meaning.
bool is_complex_special(const Ball& a, const Ball& b) {
  return !(a.im.is_zero() && b.im.is_zero()) && !(a.is_finite() && b.is_finite());
}

/// A library may group the real products inside complex ones in its own way, with their neighbours
/// in a sum or a longer product. That is exact too if a factor is a power of two, or if every part
/// has a quarter of the digits at most.
bool is_exact_in_any_order(const Ball& a, const Ball& b, const Precision& precision) {
  const auto digits = [](const Real& x) { return mpfr_min_prec(x.get()); };
  const auto only_scales = [&](const Ball& x) { return digits(x.re) + digits(x.im) <= 1; };
  return only_scales(a) || only_scales(b) ||
         4 * std::max({digits(a.re), digits(a.im), digits(b.re), digits(b.im)}) <=
             precision.format.digits;
}

/// Even 128 bits lose the smaller of two terms that are far enough apart.
bool adds_exactly(const Real& a, const Real& b) {
  return (a + b - a - b).is_zero() && (a + b - b - a).is_zero();
}

}  // namespace

Ball Ball::unknown() {
  Ball ball;
  ball.radius = unbounded;
  return ball;
}

Precision Precision::of(DType dtype, bool flushes_subnormals) {
  const FloatFormat format = float_format(dtype);
  return {.format = format,
          .unit_roundoff = format.unit_roundoff(),
          .largest = format.largest(),
          .smallest_normal = format.smallest_normal(),
          .quantum = flushes_subnormals ? format.smallest_normal() : format.smallest_subnormal(),
          .flushes = flushes_subnormals};
}

bool Precision::holds(const Real& x) const {
  return x.fits(format) &&
         !(flushes && !x.is_zero() && std::abs(x.approximate()) < smallest_normal);
}

bool Precision::leaves_normal_range(Width magnitude) const {
  return (magnitude > largest && magnitude < unbounded) ||
         (magnitude > 0 && magnitude < smallest_normal);
}

Ball with_error(Ball x, Width roundoffs, const Precision& precision) {
  if (!x.is_finite()) return x;
  x.strained |= precision.leaves_normal_range(x.magnitude());
  x.radius +=
      roundoffs * (precision.unit_roundoff * (x.magnitude() + x.allowance()) + precision.quantum);
  return x;
}

Ball rounded(const Ball& x, const Precision& precision) {
  if (x.is_exact() && precision.holds(x.re) && precision.holds(x.im)) return x;
  return with_error(x, 1, precision);
}

void RunningSum::add(const Ball& term) {
  re_ = re_ + term.re;
  if (!term.im.is_zero()) im_ = im_ + term.im;
  strained_ |= term.gives_excuse();
  radius_ += term.radius;
  slack_ += term.slack;
  if (!term.is_finite() || (term.is_zero() && term.is_exact())) return;
  reach_ += term.magnitude() + term.allowance();
  ++count_;
  has_inner_sums_ |= term.has_inner_sums;
  if (!term.re.is_zero()) last_bit_ = std::min(last_bit_, term.re.last_bit());
  if (!term.im.is_zero()) last_bit_ = std::min(last_bit_, term.im.last_bit());
}

/// Multiples of 2^k whose magnitudes add up to at most 2^(k + digits) have exact partial sums.
bool RunningSum::is_exact(const Precision& precision) const {
  if (radius_ > 0 || slack_ > 0) return false;
  // A complex product's real terms have at most one lower bit than it has, as in (1 + i)² = 2i.
  const Width step = std::ldexp(has_inner_sums_ ? Width{0.5} : 1, static_cast<int>(last_bit_));
  return step >= precision.quantum &&
         reach_ <= std::min(step / precision.unit_roundoff, precision.largest);
}

Ball RunningSum::total(const Precision& precision) const {
  Ball result(re_, im_);
  if (!(radius_ + slack_ < unbounded) || is_complex_special(result, result)) return Ball::unknown();
  result.strained = strained_ || reach_ > precision.largest;
  if (!result.is_finite()) return result;
  result.radius = radius_;
  result.slack = slack_;
  // One addition errs by u·|result| at most, which is tighter where the two terms cancel.
  if (count_ == 2 && !has_inner_sums_) {
    const bool lost_digits = std::ilogb(reach_) - last_bit_ >= Real::bits;
    return lost_digits ? with_error(result, 1, precision) : rounded(result, precision);
  }
  if (count_ >= 2 && !is_exact(precision)) {
    const Width underflow = precision.flushes ? precision.quantum : 0;
    result.radius += (count_ - 1) * (precision.unit_roundoff * reach_ + underflow);
  }
  return result;
}

Ball product(const Ball& a, const Ball& b, const Precision& precision) {
  if (a.is_unknown() || b.is_unknown() || is_complex_special(a, b)) return Ball::unknown();
  const bool real = a.im.is_zero() && b.im.is_zero();
  Ball result =
      real ? Ball(a.re * b.re) : Ball(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re);
  result.strained = a.gives_excuse() || b.gives_excuse();
  result.has_inner_sums = a.has_inner_sums || b.has_inner_sums;
  if (!result.is_finite()) {
    const bool sign_is_open = !a.is_nan() && !b.is_nan() && (a.may_be_zero() || b.may_be_zero());
    return sign_is_open ? Ball::unknown() : result;
  }
  // (a + α)(b + β) - ab = aβ + bα + αβ, where α and β reach as far as the allowances.
  result.slack = a.magnitude() * b.slack + b.magnitude() * a.slack + a.slack * b.slack;
  result.radius = (a.magnitude() + a.slack) * b.radius + (b.magnitude() + b.slack) * a.radius +
                  radii_allowed * a.radius * b.radius;
  if (real) return rounded(result, precision);
  const bool parts_are_exact = result.is_exact() && is_exact_in_any_order(a, b, precision) &&
                               precision.holds(a.re * b.re) && precision.holds(a.im * b.im) &&
                               precision.holds(a.re * b.im) && precision.holds(a.im * b.re) &&
                               adds_exactly(a.re * b.re, -(a.im * b.im)) &&
                               adds_exactly(a.re * b.im, a.im * b.re);
  if (!parts_are_exact) return with_error(result, 3, precision);
  const auto has_both_parts = [](const Ball& x) { return !x.re.is_zero() && !x.im.is_zero(); };
  result.has_inner_sums |= has_both_parts(a) && has_both_parts(b);
  return rounded(result, precision);
}

Ball unrounded_quotient(const Ball& a, const Ball& b) {
  if (a.is_unknown() || b.is_unknown() || b.may_be_zero() || is_complex_special(a, b))
    return Ball::unknown();
  const bool real = a.im.is_zero() && b.im.is_zero();
  if (b.is_zero() && (!real || a.may_be_zero())) return Ball::unknown();
  const auto complex_quotient = [&] {
    const Real norm = b.re * b.re + b.im * b.im;
    return Ball((a.re * b.re + a.im * b.im) / norm, (a.im * b.re - a.re * b.im) / norm);
  };
  Ball result = real ? Ball(a.re / b.re) : complex_quotient();
  result.strained = a.gives_excuse() || b.gives_excuse();
  if (!result.is_finite() || !b.is_finite()) return result;
  // (a + α)/(b + β) - q = (α - qβ)/(b + β).
  const Width least_divisor = b.magnitude() - b.allowance();
  result.radius = (a.radius + result.magnitude() * b.radius) / least_divisor;
  result.slack = (a.slack + result.magnitude() * b.slack) / least_divisor;
  return result;
}

}  // namespace assay::reference
