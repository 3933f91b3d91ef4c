#include "assay/reference/scalar/complex_formulas.hpp"

#include <cmath>

namespace assay::reference::complex_formulas {
namespace {

Complex times_i(const Complex& z) { return {-z.im, z.re}; }
Complex over_i(const Complex& z) { return {z.im, -z.re}; }
Complex minus(const Complex& z) { return {-z.re, -z.im}; }
Complex plus(double a, const Complex& z) { return {a + z.re, z.im}; }

Real angle(const Real& y, const Real& x) { return Real::of(mpfr_atan2, y, x); }
Real modulus(const Complex& z) { return Real::of(mpfr_hypot, z.re, z.im); }

}  // namespace

Complex exp(const Complex& z) {
  const Real length = Real::of(mpfr_exp, z.re);
  return {length * Real::of(mpfr_cos, z.im), length * Real::of(mpfr_sin, z.im)};
}

/// eˣ·cos y - 1 = expm1(x)·cos y - 2·sin²(y/2)
Complex expm1(const Complex& z) {
  const Real half = Real::of(mpfr_sin, z.im / 2);
  return {Real::of(mpfr_expm1, z.re) * Real::of(mpfr_cos, z.im) - 2 * half * half, exp(z).im};
}

Complex log(const Complex& z) { return {Real::of(mpfr_log, modulus(z)), angle(z.im, z.re)}; }

/// |1 + z|² - 1 = x(2 + x) + y²
Complex log1p(const Complex& z) {
  if (modulus(z).approximate() > 0.5) return log(plus(1, z));
  return {Real::of(mpfr_log1p, z.re * (2 + z.re) + z.im * z.im) / 2, angle(z.im, 1 + z.re)};
}

Complex sqrt(const Complex& z) {
  if (z.re.is_zero() && z.im.is_zero()) return {0, z.im};
  const Real larger = Real::of(mpfr_sqrt, (Real::of(mpfr_abs, z.re) + modulus(z)) / 2);
  const Real smaller = z.im / (2 * larger);
  if (z.re.approximate() >= 0) return {larger, smaller};
  return {Real::of(mpfr_abs, smaller), Real::of(mpfr_copysign, larger, z.im)};
}

Complex sinh(const Complex& z) {
  return {Real::of(mpfr_sinh, z.re) * Real::of(mpfr_cos, z.im),
          Real::of(mpfr_cosh, z.re) * Real::of(mpfr_sin, z.im)};
}

Complex cosh(const Complex& z) {
  return {Real::of(mpfr_cosh, z.re) * Real::of(mpfr_cos, z.im),
          Real::of(mpfr_sinh, z.re) * Real::of(mpfr_sin, z.im)};
}

/// (sinh x·cosh x + i·sin y·cos y) / (sinh²x + cos²y), with both divided by cosh²x.
Complex tanh(const Complex& z) {
  const Real t = Real::of(mpfr_tanh, z.re);
  const Real c = Real::of(mpfr_cos, z.im) / Real::of(mpfr_cosh, z.re);
  const Real s = Real::of(mpfr_sin, z.im) / Real::of(mpfr_cosh, z.re);
  return {t / (t * t + c * c), s * c / (t * t + c * c)};
}

Complex sin(const Complex& z) { return over_i(sinh(times_i(z))); }
Complex cos(const Complex& z) { return cosh(times_i(z)); }
Complex tan(const Complex& z) { return over_i(tanh(times_i(z))); }

// The next three are Kahan's forms, in which the sign of a zero picks the side of a cut.

Complex asin(const Complex& z) {
  const Complex a = sqrt(plus(1, minus(z))), b = sqrt(plus(1, z));
  return {angle(z.re, a.re * b.re - a.im * b.im), Real::of(mpfr_asinh, a.re * b.im - a.im * b.re)};
}

Complex acos(const Complex& z) {
  const Complex a = sqrt(plus(1, minus(z))), b = sqrt(plus(1, z));
  return {2 * angle(a.re, b.re), Real::of(mpfr_asinh, b.re * a.im - b.im * a.re)};
}

Complex acosh(const Complex& z) {
  const Complex a = sqrt(plus(-1, z)), b = sqrt(plus(1, z));
  return {Real::of(mpfr_asinh, a.re * b.re + a.im * b.im), 2 * angle(a.im, b.re)};
}

Complex atanh(const Complex& z) {
  const Complex a = log1p(z), b = log1p(minus(z));
  return {(a.re - b.re) / 2, (a.im - b.im) / 2};
}

Complex asinh(const Complex& z) { return over_i(asin(times_i(z))); }
Complex atan(const Complex& z) { return over_i(atanh(times_i(z))); }

}  // namespace assay::reference::complex_formulas
