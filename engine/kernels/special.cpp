#include "assay/engine/kernels/special.hpp"

#include <cmath>
#include <numbers>
#include <unsupported/Eigen/SpecialFunctions>
#include <vector>

namespace assay::engine::special {
namespace {

/// The n-th derivative of π·cot(πx). Each is a polynomial in c = cot(πx), since c' = -π·(1 + c²).
double cotangent_derivative(int n, double x) {
  std::vector<double> polynomial{0, std::numbers::pi};
  for (int order = 0; order < n; ++order) {
    std::vector<double> next(polynomial.size() + 1);
    for (std::size_t k = 1; k < polynomial.size(); ++k) {
      for (const std::size_t power : {k - 1, k + 1})
        next[power] -= std::numbers::pi * static_cast<double>(k) * polynomial[k];
    }
    polynomial = next;
  }
  const double part = std::remainder(x, 1);
  const double c = std::abs(part) < 0.25
                       ? 1 / std::tan(std::numbers::pi * part)
                       : std::tan(std::numbers::pi * (std::copysign(0.5, part) - part));
  double value = polynomial.back();
  for (auto term = polynomial.rbegin() + 1; term != polynomial.rend(); ++term)
    value = value * c + *term;
  return value;
}

}  // namespace

double log_gamma(double x) {
  int sign = 0;
  return lgamma_r(x, &sign);
}

double polygamma(int n, double x) {
  const double sign = n % 2 == 0 ? 1 : -1;
  if (x < 0)
    return x == std::floor(x) ? NAN : sign * polygamma(n, 1 - x) - cotangent_derivative(n, x);
  if (n == 0) return x == 0 ? -1 / x : Eigen::numext::digamma(x);
  // Eigen's series loses its terms to underflow far out.
  if (x > 1e8) return -sign * std::tgamma(n) * std::pow(x, -n) * (1 + n / (2 * x));
  return -sign * std::tgamma(n + 1) * Eigen::numext::zeta(n + 1.0, x);
}

double bessel_i(int order, double x) {
  // In halves, the growth overflows only where the result does.
  const double half = std::exp(std::abs(x) / 2);
  return half * (order == 0 ? Eigen::numext::bessel_i0e(x) : Eigen::numext::bessel_i1e(x)) * half;
}

/// From the normal distribution's quantile, with two of Newton's steps.
double inverse_erf(double x) {
  const double size = std::abs(x);
  if (size > 1) return NAN;
  double y = -Eigen::numext::ndtri((1 - size) / 2) / std::numbers::sqrt2;
  for (int step = 0; step < 2 && size < 1; ++step)
    y -= (size < 0.5 ? std::erf(y) - size : 1 - size - std::erfc(y)) * std::exp(y * y) /
         (2 * std::numbers::inv_sqrtpi);
  return std::copysign(y, x);
}

}  // namespace assay::engine::special
