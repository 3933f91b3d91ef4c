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
  const auto digits = [](const Real& x) { return x.digits(); };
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

Ball moved(Ball x, Width re, Width im) {
  // An error needs few digits, but those of an f64 may be below a double's range.
  const auto briefly = [](Width error) {
    return std::abs(error) > 0x1p-900 && std::abs(error) < 0x1p900
               ? Real(static_cast<double>(error))
               : Real::wide(error);
  };
  x.re = x.re + briefly(re);
  if (!x.im.is_zero()) x.im = x.im + briefly(im);
  x.centre = x.re.approximate();
  return x;
}

Ball widened(Ball x, Width extra, const Precision& precision, bool leans) {
  if (x.is_finite() || extra == unbounded) x.radius += extra;
  Noise* noise = precision.noise;
  if (noise == nullptr || x.is_unknown() || !x.is_finite()) return x;
  const auto error = [&](Width part) {
    return extra * (noise->fresh() + (leans ? noise->lean() * std::copysign(Width{1}, part) : 0));
  };
  return moved(x, error(x.centre), error(x.im.approximate()));
}

Ball with_error(Ball x, Width roundoffs, const Precision& precision, Width weight) {
  if (!x.is_finite()) return x;
  const Width bound = precision.unit_roundoff * (x.magnitude() + x.allowance()) + precision.quantum;
  if (roundoffs > 1) return widened(x, roundoffs * bound, precision, true);
  x.radius += weight * bound;
  if (precision.noise == nullptr || x.is_unknown()) return x;
  return moved(x, bound * precision.noise->of(x.centre),
               bound * precision.noise->of(x.im.approximate()));
}

Ball rounded(const Ball& x, const Precision& precision, Width weight) {
  if (x.is_exact() && precision.holds(x.re) && precision.holds(x.im)) return x;
  return with_error(x, 1, precision, weight);
}

Ball product(const Ball& a, const Ball& b, const Precision& precision) {
  if (a.is_unknown() || b.is_unknown() || is_complex_special(a, b)) return Ball::unknown();
  const bool real = a.im.is_zero() && b.im.is_zero();
  Ball result =
      real ? Ball(a.re * b.re) : Ball(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re);
  result.has_inner_sums = a.has_inner_sums || b.has_inner_sums;
  if (!result.is_finite()) {
    const bool sign_is_open = !a.is_nan() && !b.is_nan() && (a.may_be_zero() || b.may_be_zero());
    return sign_is_open ? Ball::unknown() : result;
  }
  // (a + α)(b + β) - ab = aβ + bα + αβ, where α and β reach as far as the allowances.
  result.slack = a.magnitude() * b.slack + b.magnitude() * a.slack + a.slack * b.slack;
  result.radius = (a.magnitude() + a.slack) * b.radius + (b.magnitude() + b.slack) * a.radius +
                  radii_allowed * a.radius * b.radius;
  if (real || !precision.allowances.has(Allowance::regrouped_complex))
    return rounded(result, precision);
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
  if (!result.is_finite() || !b.is_finite()) return result;
  // (a + α)/(b + β) - q = (α - qβ)/(b + β).
  const Width least_divisor = b.magnitude() - b.allowance();
  result.radius = (a.radius + result.magnitude() * b.radius) / least_divisor;
  result.slack = (a.slack + result.magnitude() * b.slack) / least_divisor;
  return result;
}

}  // namespace assay::reference
