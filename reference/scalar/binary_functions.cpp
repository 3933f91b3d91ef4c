// The functions of two scalars.

#include <algorithm>

#include "assay/reference/scalar/arithmetic.hpp"
#include "assay/reference/scalar/choices.hpp"
#include "assay/reference/scalar/function.hpp"
#include "assay/reference/scalar/functions.hpp"
#include "assay/reference/scalar/selection.hpp"

namespace assay::reference {
namespace {

/// Records a library function's true value `y`, whose radius carries the operands' errors.
Scalar record_function(std::string_view name, Ball y, Rule rule, Scalar a, Scalar b) {
  if (a.ball().is_unknown() || b.ball().is_unknown()) y = Ball::unknown();
  return Scalar(
      &a.tape().record(with_function_error(y, name, 8, a), a.dtype(), rule, std::array{a, b}));
}

/// aᵇ is monotone in each operand on either side of a = 0, so the corners bound it, with that line.
Width power_radius(const Ball& a, const Ball& b) {
  if (a.is_exact() && b.is_exact()) return 0;
  if (a.may_be_zero() && !(b.centre > b.allowance())) return unbounded;
  const Width middle = std::pow(a.centre, b.centre);
  Width furthest = a.may_be_zero() ? std::abs(middle) : 0;
  for (const Width base : {a.centre - a.allowance(), a.centre + a.allowance()}) {
    for (const Width exponent : {b.centre - b.allowance(), b.centre + b.allowance()}) {
      if (const Width there = std::pow(base, exponent); there != middle) {
        if (!std::isfinite(there - middle)) return unbounded;
        furthest = std::max(furthest, std::abs(there - middle));
      }
      if (b.is_exact()) break;
    }
  }
  return furthest / radii_allowed;
}

/// At a = 0 the usual forms meet 0 · inf where the partial is 0. The factors that stand in there
/// are 0 too, and have no derivative exactly where aᵇ has no second one.
Scalar power_rule(Scalar y, std::size_t i, Scalar t) {
  const Scalar a = y.operand(0), b = y.operand(1);
  const bool at_zero = a.ball().is_zero() && a.ball().is_exact();
  if (i == 0) return t * (b * (at_zero && b.ball().is_zero() ? y : pow(a, b - 1.0)));
  if (at_zero && b.centre() > 0) return t * (b.centre() > 1 ? y : sqrt(a));
  return t * (y * log(a));
}

Scalar complex_power(Scalar a, Scalar b) {
  if (!a.ball().is_zero()) return with_rule(exp(b * log(a)), {power_rule}, std::array{a, b});
  const bool is_plain = a.ball().is_exact() && !a.tape().assumptions().differentiates &&
                        b.ball().im.is_zero() && b.centre() >= 0;
  return is_plain ? a.tape().constant(a.dtype(), b.ball().is_zero() ? 1 : 0)
                  : unknown(a.dtype(), std::array{a, b});
}

}  // namespace

Scalar fmod(Scalar a, Scalar b) {
  constexpr Rule rule{[](Scalar y, std::size_t i, Scalar t) {
    return i == 0 ? t : -(t * trunc(y.operand(0) / y.operand(1)));
  }};
  Ball rest = Real::of(mpfr_fmod, a.ball().re, b.ball().re);
  if (!a.ball().is_exact() || !b.ball().is_exact()) {
    const Width turns = std::abs(a.centre() / b.centre());
    rest.radius = (a.ball().allowance() + turns * b.ball().allowance()) / radii_allowed;
    const bool may_jump =
        (turns > 0.5 && rest.may_be_zero()) ||
        !(rest.magnitude() + rest.allowance() + b.ball().allowance() < b.ball().magnitude());
    if (may_jump && rest.is_finite() && b.ball().is_finite() &&
        !a.tape().assumptions().differentiates) {
      // One turn more or fewer moves it by b.
      rest.radius += b.ball().allowance() / radii_allowed;
      const Scalar y(&a.tape().record_unrounded(rest, a.dtype()));
      const Scalar turn = a.centre() < 0 ? -abs(b) : abs(b);
      return one_of({y, 2 * rest.magnitude() < b.ball().magnitude() ? y + turn : y - turn});
    }
    if (may_jump) rest = Ball::unknown();
  }
  return Scalar(&a.tape().record_unrounded(rest, a.dtype(), rule, std::array{a, b}));
}

Scalar hypot(Scalar a, Scalar b) {
  constexpr Rule rule{[](Scalar y, std::size_t i, Scalar t) { return t * (y.operand(i) / y); }};
  Ball y = Real::of(mpfr_hypot, a.ball().re, b.ball().re);
  if (y.is_finite()) y.radius = (a.ball().allowance() + b.ball().allowance()) / radii_allowed;
  return record_function("hypot", y, rule, a, b);
}

Scalar atan2(Scalar a, Scalar b) {
  constexpr Rule rule{[](Scalar y, std::size_t i, Scalar t) {
    const Scalar rise = y.operand(0), run = y.operand(1);
    return t * ((i == 0 ? run : -rise) / (rise * rise + run * run));
  }};
  Ball y = Real::of(mpfr_atan2, a.ball().re, b.ball().re);
  // A step of length d turns a vector of length l by d/(l - d) at most.
  const Width step = a.ball().allowance() + b.ball().allowance();
  const Width length = std::hypot(a.centre(), b.centre());
  if (step > 0) y.radius = step < length ? step / (length - step) / radii_allowed : unbounded;
  const bool sign_is_open =
      a.ball().may_be_zero() || (a.ball().is_zero() && a.tape().assumptions().differentiates);
  if (sign_is_open && b.centre() <= 0) y.slack = 2 * pi().approximate();
  return record_function("atan2", y, rule, a, b);
}

Scalar pow(Scalar base, Scalar exponent) {
  if (is_complex(base.dtype())) return complex_power(base, exponent);
  Ball y = Real::of(mpfr_pow, base.ball().re, exponent.ball().re);
  y.radius = power_radius(base.ball(), exponent.ball());
  return record_function("pow", y, {power_rule}, base, exponent);
}

Scalar logaddexp(Scalar a, Scalar b) {
  if (a.centre() < b.centre()) std::swap(a, b);
  if (std::isinf(a.centre()) && a.centre() == b.centre()) {
    return is_complex(a.dtype()) ? unknown(a.dtype(), std::array{a, b}) : maximum(a, b);
  }
  constexpr Rule rule{[](Scalar y, std::size_t i, Scalar t) {
    return t * sigmoid(y.operand(i) - y.operand(1 - i));
  }};
  return with_rule(a + log1p(exp(b - a)), rule, std::array{a, b});
}

}  // namespace assay::reference
