#include "assay/reference/scalar/functions.hpp"

#include "assay/reference/scalar/arithmetic.hpp"
#include "assay/reference/scalar/function.hpp"
#include "assay/reference/scalar/selection.hpp"

namespace assay::reference {
namespace {

/// The rule that multiplies by `slope(x, y)`.
template <auto slope>
constexpr Rule times{[](Scalar y, std::size_t, Scalar t) { return t * slope(y.operand(0), y); }};
/// The rule that divides by `run(x, y)`.
template <auto run>
constexpr Rule over{[](Scalar y, std::size_t, Scalar t) { return t / run(y.operand(0), y); }};

constexpr Rule flat{[](Scalar, std::size_t, Scalar t) { return 0.0 * t; }};

Scalar exp_slope(Scalar, Scalar y) { return y; }
Scalar log1p_run(Scalar x, Scalar) { return 1.0 + x; }
Scalar sin_slope(Scalar x, Scalar) { return cos(x); }
Scalar cos_slope(Scalar x, Scalar) { return -sin(x); }
Scalar tanh_slope(Scalar, Scalar y) { return 1.0 - y * y; }
Scalar erf_slope(Scalar x, Scalar) { return (2.0 / sqrt(pi())) * exp(-(x * x)); }

}  // namespace

Scalar exp(Scalar x) { return Function{"exp", mpfr_exp, expl, times<exp_slope>}(x); }
Scalar log1p(Scalar x) { return Function{"log1p", mpfr_log1p, log1pl, over<log1p_run>}(x); }
Scalar sin(Scalar x) { return Function{"sin", mpfr_sin, sinl, times<sin_slope>, 8, 1}(x); }
Scalar cos(Scalar x) { return Function{"cos", mpfr_cos, cosl, times<cos_slope>, 8, 1}(x); }
Scalar tanh(Scalar x) { return Function{"tanh", mpfr_tanh, tanhl, times<tanh_slope>}(x); }
Scalar erf(Scalar x) { return Function{"erf", mpfr_erf, erfl, times<erf_slope>}(x); }

Scalar floor(Scalar x) { return Function{"floor", mpfr_rint_floor, floorl, flat, 0}(x); }
Scalar trunc(Scalar x) { return Function{"trunc", mpfr_rint_trunc, truncl, flat, 0}(x); }

Scalar abs(Scalar x) {
  if (!is_inexact(x.dtype())) return x.centre() < 0 ? -x : x;
  return maximum(x, -x);
}

Scalar fmod(Scalar a, Scalar b) {
  constexpr Rule rule{[](Scalar y, std::size_t i, Scalar t) {
    return i == 0 ? t : -(t * trunc(y.operand(0) / y.operand(1)));
  }};
  Ball rest = Real::of(mpfr_fmod, a.ball().re, b.ball().re);
  rest.strained = a.ball().gives_excuse() || b.ball().gives_excuse();
  if (!a.ball().is_exact() || !b.ball().is_exact()) {
    const Width turns = std::abs(a.centre() / b.centre());
    rest.radius = (a.ball().allowance() + turns * b.ball().allowance()) / radii_allowed;
    const bool may_jump =
        (turns > 0.5 && rest.may_be_zero()) ||
        !(rest.magnitude() + rest.allowance() + b.ball().allowance() < b.ball().magnitude());
    if (may_jump) rest = Ball::unknown();
  }
  return Scalar(&a.tape().record_unrounded(rest, a.dtype(), rule, std::array{a, b}));
}

Real pi() { return Real::of(mpfr_const_pi); }
Real sqrt(const Real& x) { return Real::of(mpfr_sqrt, x); }

}  // namespace assay::reference
