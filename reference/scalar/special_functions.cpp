// The functions that MPFR lacks, by their series in 64 digits.

#include <numbers>

#include "assay/reference/allowances/hooks.hpp"
#include "assay/reference/scalar/arithmetic.hpp"
#include "assay/reference/scalar/function.hpp"
#include "assay/reference/scalar/functions.hpp"

namespace assay::reference {
namespace {

constexpr Width wide_pi = std::numbers::pi_v<Width>;

/// y/x lies between 0.88 and 7, and halving that 70 times leaves less than the last digit.
Width inverse_error(Width x) {
  const Width size = std::abs(x);
  if (!(size < 1)) return size == 1 ? x * unbounded : NAN;
  Width low = 0.88L, high = 7;
  for (int halvings = 0; halvings < 70; ++halvings) {
    const Width middle = (low + high) / 2;
    const bool is_short =
        size < 0.5 ? std::erf(middle * size) < size : std::erfc(middle * size) > 1 - size;
    (is_short ? low : high) = middle;
  }
  return low * x;
}

/// π·cot(πx)
Width cotangent(Width x) {
  const Width part = x - std::rint(x);
  return std::abs(part) == 0.5 ? 0 : wide_pi / std::tan(wide_pi * part);
}

/// The n-th derivative of digamma, up to the third.
template <int n>
Width psi(Width x) {
  constexpr Width sign = n % 2 == 0 ? -1 : 1, factorial = n < 2 ? 1 : n == 2 ? 2 : 6;
  if (x < 0 && x == std::rint(x)) return n % 2 == 0 ? NAN : unbounded;
  if (x < 0) {
    // ψ(x) = ψ(1 - x) - c, where c = π·cot(πx) has the derivative -s = -(π² + c²).
    const Width c = cotangent(x), s = wide_pi * wide_pi + c * c;
    return -sign * psi<n>(1 - x) - std::array{c, -s, 2 * c * s, -2 * s * (s + 2 * c * c)}[n];
  }
  // ψ(x) = ψ(x + 1) - 1/x, and far out ψ(x) = log x - 1/2x - Σ B₂ₖ / (2k·x²ᵏ).
  Width total = 0;
  while (x < 40) {
    total += sign * factorial / std::pow(x, n + 1);
    x += 1;
  }
  total += n == 0 ? std::log(x) : sign * factorial / n / std::pow(x, n);
  constexpr std::array<std::pair<int, Width>, 7> series{{{1, 1.0L / 2},
                                                         {2, 1.0L / 12},
                                                         {4, -1.0L / 120},
                                                         {6, 1.0L / 252},
                                                         {8, -1.0L / 240},
                                                         {10, 1.0L / 132},
                                                         {12, -691.0L / 32760}}};
  for (auto [power, coefficient] : series) {
    for (int order = 0; order < n; ++order) coefficient *= power + order;
    total += sign * coefficient / std::pow(x, power + n);
  }
  return total;
}

Width log_gamma(Width x) {
  int sign = 0;
  return lgammal_r(x, &sign);
}

/// The poles are at 0, -1, -2 and so on.
bool may_hold_a_pole(const Ball& x) {
  return !x.is_exact() &&
         std::ceil(x.centre - x.allowance()) <= std::min<Width>(x.centre + x.allowance(), 0);
}

/// `y`, with the error of a library function whose value is `size`.
Scalar from_terms_of(Scalar y, Width size) {
  if (!y.ball().is_finite() || !std::isfinite(size)) return y;
  return allow::error(Allowance::reflected_gamma, y,
                      2 * y.tape().worked(y.dtype()).unit_roundoff * size);
}

template <int n>
Scalar polygamma(Scalar x, Scalar = {}) {
  if constexpr (n > 3) {
    return unknown(x.dtype(), {&x, 1});
  } else {
    if (may_hold_a_pole(x.ball())) return unknown(x.dtype(), {&x, 1});
    const Scalar y = Function{"digamma", nullptr, psi<n>, nullptr, times<polygamma<n + 1>>}(x);
    const Width at = x.centre(), far = n == 0 ? std::log(10 + std::abs(at)) : 0;
    // The argument of the cotangent has the rounding of π·x, if x is small, or of its fraction.
    const Width slope = std::abs(psi<std::min(n + 1, 3)>(at)) * std::abs(at - std::trunc(at));
    return from_terms_of(y, 2 * far + (at < 0 ? std::abs(psi<n>(1 - at)) + slope : 0));
  }
}

/// Σ (x/2)^(2k + n) / (k!·(k + n)!)
template <int n>
Width bessel_series(Width x) {
  if (!(std::abs(x) < 11000)) return n % 2 == 0 ? x * x * unbounded : x * unbounded;
  Width term = 1, total = 0;
  for (int k = 1; k <= n; ++k) term *= x / 2 / k;
  for (int k = 1; total + term != total; ++k) {
    total += term;
    term *= x * x / 4 / k / (k + n);
  }
  return total;
}

template <int n>
Scalar bessel(Scalar x, Scalar = {});

/// Libraries take the slope of I₁ as I₀ - I₁/x, which is ½ at 0.
Scalar slope_of_i1(Scalar x, Scalar y) {
  return x.ball().is_zero() && x.ball().is_exact() ? 0.5 + 0.1875 * (x * x) : bessel<0>(x) - y / x;
}

template <int n>
Scalar bessel(Scalar x, Scalar) {
  const Scalar y = Function{"i0", nullptr, bessel_series<n>, nullptr,
                            n == 0 ? times<bessel<1>> : times<slope_of_i1>}(x);
  if (!x.ball().is_finite()) return allow::nan_too(y);
  return allow::on_the_way(y, [&] {
    const Scalar growth = exp(abs(x));
    return growth.node().overflow == Overflow::none ? y : growth * y;
  });
}

Scalar erfinv_slope(Scalar, Scalar y) { return (sqrt(pi()) / 2.0) * exp(y * y); }

}  // namespace

Scalar erfinv(Scalar x) {
  return Function{"erfinv", nullptr, inverse_error, nullptr, times<erfinv_slope>}(x);
}

Scalar lgamma(Scalar x) {
  if (may_hold_a_pole(x.ball())) return unknown(x.dtype(), {&x, 1});
  const auto precise = [](mpfr_ptr out, mpfr_srcptr of, mpfr_rnd_t mode) {
    int sign = 0;
    return mpfr_lgamma(out, &sign, of, mode);
  };
  const Scalar y = Function{"lgamma", precise, log_gamma, nullptr, times<polygamma<0>>}(x);
  return from_terms_of(y, x.centre() < 0 ? 2 * std::abs(log_gamma(1 - x.centre())) : 0);
}

Scalar sinc_series(Scalar angle) {
  const Scalar square = angle * angle;
  Scalar y = angle.constant(1);
  for (int n = 12; n > 0; n -= 2) y = 1.0 - square * y / (n * (n + 1.0));
  return Scalar(&y.tape().record_unrounded(with_function_error(y.ball(), "sin", 8, y), y.dtype(),
                                           passes_through, {&y, 1}));
}

Scalar digamma(Scalar x) { return polygamma<0>(x); }
Scalar i0(Scalar x) { return bessel<0>(x); }

}  // namespace assay::reference
