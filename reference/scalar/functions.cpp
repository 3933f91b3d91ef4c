// The functions of one scalar.

#include "assay/reference/scalar/functions.hpp"

#include "assay/reference/allowances/hooks.hpp"
#include "assay/reference/scalar/arithmetic.hpp"
#include "assay/reference/scalar/function.hpp"
#include "assay/reference/scalar/parts.hpp"
#include "assay/reference/scalar/selection.hpp"

namespace assay::reference {
namespace {

namespace z = complex_formulas;

Real ln(double x) { return Real::of(mpfr_log, Real(x)); }

Scalar exp_slope(Scalar, Scalar y) { return y; }
Scalar exp2_slope(Scalar, Scalar y) { return ln(2) * y; }
Scalar expm1_slope(Scalar, Scalar y) { return y + 1.0; }
Scalar log_run(Scalar x, Scalar) { return x; }
Scalar log2_run(Scalar x, Scalar) { return ln(2) * x; }
Scalar log10_run(Scalar x, Scalar) { return ln(10) * x; }
Scalar log1p_run(Scalar x, Scalar) { return 1.0 + x; }
Scalar sqrt_run(Scalar, Scalar y) { return 2.0 * y; }
Scalar sigmoid_slope(Scalar, Scalar y) { return y * (1.0 - y); }
Scalar sin_slope(Scalar x, Scalar) { return cos(x); }
Scalar cos_slope(Scalar x, Scalar) { return -sin(x); }
Scalar tan_slope(Scalar, Scalar y) { return 1.0 + y * y; }
Scalar asin_run(Scalar x, Scalar) { return sqrt(1.0 - x * x); }
Scalar acos_run(Scalar x, Scalar) { return -sqrt(1.0 - x * x); }
Scalar atan_run(Scalar x, Scalar) { return 1.0 + x * x; }
Scalar sinh_slope(Scalar x, Scalar) { return cosh(x); }
Scalar cosh_slope(Scalar x, Scalar) { return sinh(x); }
Scalar tanh_slope(Scalar, Scalar y) { return 1.0 - y * y; }
Scalar asinh_run(Scalar x, Scalar) { return sqrt(1.0 + x * x); }
Scalar atanh_run(Scalar x, Scalar) { return 1.0 - x * x; }
Scalar erf_slope(Scalar x, Scalar) { return (2.0 / sqrt(pi())) * exp(-(x * x)); }
Scalar erfc_slope(Scalar x, Scalar y) { return -erf_slope(x, y); }

/// Left of the imaginary axis, sqrt(x² - 1) is on the wrong branch.
Scalar acosh_run(Scalar x, Scalar y) {
  if (is_complex(x.dtype())) return sqrt(x + 1.0) * sqrt(x - 1.0);
  return y.ball().is_nan() ? y : sqrt(x * x - 1.0);
}

Scalar step_function(Scalar x, int (*precise)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t),
                     Width (*rough)(Width)) {
  constexpr Rule flat{[](Scalar, std::size_t, Scalar t) { return 0.0 * t; }};
  return is_inexact(x.dtype()) ? Function{"", precise, rough, nullptr, flat, 0}(x) : x;
}

/// (eˣ ± e⁻ˣ) / 2 passes through twice its value, and PyTorch documents that this may overflow.
Scalar half_an_exponential(Scalar y) {
  return allow::on_the_way(y, [&] { return 0.5 * (2.0 * y); });
}

Width sign_of(Width x) { return x > 0 ? 1 : x < 0 ? -1 : 0; }

int precise_sign(mpfr_ptr out, mpfr_srcptr x, mpfr_rnd_t mode) {
  return mpfr_set_si(out, mpfr_nan_p(x) ? 0 : mpfr_sgn(x), mode);
}

}  // namespace

Scalar exp(Scalar x) { return Function{"exp", mpfr_exp, expl, z::exp, times<exp_slope>}(x); }
Scalar expm1(Scalar x) {
  return Function{"expm1", mpfr_expm1, expm1l, z::expm1, times<expm1_slope>}(x);
}
Scalar log(Scalar x) { return Function{"log", mpfr_log, logl, z::log, over<log_run>}(x); }
Scalar log1p(Scalar x) {
  return Function{"log1p", mpfr_log1p, log1pl, z::log1p, over<log1p_run>}(x);
}
Scalar sqrt(Scalar x) { return Function{"sqrt", mpfr_sqrt, sqrtl, z::sqrt, over<sqrt_run>, 1}(x); }

Scalar exp2(Scalar x) {
  if (is_complex(x.dtype())) return exp(ln(2) * x);
  return Function{"exp2", mpfr_exp2, exp2l, nullptr, times<exp2_slope>}(x);
}

Scalar log2(Scalar x) {
  if (is_complex(x.dtype())) return with_rule(log(x) / ln(2), over<log2_run>, {&x, 1});
  return Function{"log2", mpfr_log2, log2l, nullptr, over<log2_run>}(x);
}

Scalar log10(Scalar x) {
  if (is_complex(x.dtype())) return with_rule(log(x) / ln(10), over<log10_run>, {&x, 1});
  return Function{"log10", mpfr_log10, log10l, nullptr, over<log10_run>}(x);
}

Scalar sqrt_of_squares(Scalar x) {
  const auto rough = [](Width value) { return value < 0 ? 0 : std::sqrt(value); };
  return Function{"sqrt", mpfr_sqrt, rough, nullptr, over<sqrt_run>, 1}(x);
}

Scalar rsqrt(Scalar x) {
  constexpr Rule rule{[](Scalar y, std::size_t, Scalar t) { return t * (-0.5 * (y * y * y)); }};
  return with_rule(1.0 / sqrt(x), rule, {&x, 1});
}

Scalar sigmoid(Scalar x) {
  const auto of_negated = [&] { return 1.0 / (1.0 + exp(-x)); };
  const Scalar y =
      x.centre() < 0 ? allow::on_the_way(exp(x) / (1.0 + exp(x)), of_negated) : of_negated();
  return with_rule(y, times<sigmoid_slope>, {&x, 1});
}

Scalar sin(Scalar x) { return Function{"sin", mpfr_sin, sinl, z::sin, times<sin_slope>, 8, 2}(x); }
Scalar cos(Scalar x) { return Function{"cos", mpfr_cos, cosl, z::cos, times<cos_slope>, 8, 2}(x); }
Scalar asin(Scalar x) { return Function{"asin", mpfr_asin, asinl, z::asin, over<asin_run>}(x); }
Scalar acos(Scalar x) { return Function{"acos", mpfr_acos, acosl, z::acos, over<acos_run>}(x); }
Scalar atan(Scalar x) { return Function{"atan", mpfr_atan, atanl, z::atan, over<atan_run>}(x); }
Scalar sinh(Scalar x) {
  return half_an_exponential(Function{"sinh", mpfr_sinh, sinhl, z::sinh, times<sinh_slope>}(x));
}
Scalar cosh(Scalar x) {
  return half_an_exponential(Function{"cosh", mpfr_cosh, coshl, z::cosh, times<cosh_slope>}(x));
}
Scalar tanh(Scalar x) { return Function{"tanh", mpfr_tanh, tanhl, z::tanh, times<tanh_slope>}(x); }
Scalar asinh(Scalar x) {
  return Function{"asinh", mpfr_asinh, asinhl, z::asinh, over<asinh_run>}(x);
}
Scalar acosh(Scalar x) {
  return Function{"acosh", mpfr_acosh, acoshl, z::acosh, over<acosh_run>}(x);
}
Scalar atanh(Scalar x) {
  return Function{"atanh", mpfr_atanh, atanhl, z::atanh, over<atanh_run>}(x);
}
Scalar erf(Scalar x) { return Function{"erf", mpfr_erf, erfl, nullptr, times<erf_slope>}(x); }
Scalar erfc(Scalar x) { return Function{"erfc", mpfr_erfc, erfcl, nullptr, times<erfc_slope>}(x); }

Scalar tan(Scalar x) {
  const Width reach = x.ball().allowance();
  const bool may_hold_a_pole =
      reach > 0 && std::cos(x.centre() - reach) * std::cos(x.centre() + reach) <= 0;
  if (may_hold_a_pole && std::abs(x.ball().im.approximate()) <= reach)
    return unknown(x.dtype(), {&x, 1});
  return Function{"tan", mpfr_tan, tanl, z::tan, times<tan_slope>, 8, unbounded}(x);
}

Scalar floor(Scalar x) { return step_function(x, mpfr_rint_floor, floorl); }
Scalar ceil(Scalar x) { return step_function(x, mpfr_rint_ceil, ceill); }
Scalar trunc(Scalar x) { return step_function(x, mpfr_rint_trunc, truncl); }
Scalar round(Scalar x) { return step_function(x, mpfr_rint, nearbyintl); }

Scalar sign(Scalar x) {
  if (!is_inexact(x.dtype())) return x.constant(static_cast<double>(sign_of(x.centre())));
  return step_function(x, precise_sign, sign_of);
}

Scalar abs(Scalar x) {
  if (!is_inexact(x.dtype())) return x.centre() < 0 ? -x : x;
  if (is_complex(x.dtype())) return hypot(real(x), imag(x));
  // Adding 0 turns -0 into 0, which a later power or quotient can tell apart.
  return x.ball().is_zero() ? maximum(x, -x) + 0.0 : maximum(x, -x);
}

Real pi() { return Real::of(mpfr_const_pi); }
Real sqrt(const Real& x) { return Real::of(mpfr_sqrt, x); }

}  // namespace assay::reference
