#pragma once

// Functions of single elements that the C++ library lacks.

#include <cmath>
#include <complex>
#include <concepts>

namespace assay::engine {

/// Its extra digits and range absorb the cancellation and overflow inside a complex formula.
using Extended = std::complex<long double>;

inline long double extended(double x) { return x; }
inline Extended extended(std::complex<double> z) { return z; }

/// Near 0, |1 + z|² - 1 = x(2 + x) + y² keeps the digits that 1 + z loses.
inline Extended complex_log1p(Extended z) {
  const long double x = z.real();
  const long double y = z.imag();
  if (!(std::abs(z) < 0.5)) return std::log(Extended{1 + x, y});
  return {std::log1p(x * (2 + x) + y * y) / 2, std::atan2(y, 1 + x)};
}

/// eˣ·cos y - 1 = expm1(x)·cos y - 2·sin²(y/2)
inline Extended complex_expm1(Extended z) {
  const long double x = z.real();
  const long double y = z.imag();
  if (!(std::abs(x) < 1)) return std::exp(z) - 1.0L;
  const long double half = std::sin(y / 2);
  return {std::expm1(x) * std::cos(y) - 2 * half * half, std::exp(x) * std::sin(y)};
}

/// log(eᵃ + eᵇ) = high + log1p(exp(low - high))
template <std::floating_point T>
T log_add_exp(T a, T b) {
  if (std::isinf(a) && a == b) return a;
  return (a < b ? b : a) + std::log1p(std::exp(-std::abs(static_cast<double>(a - b))));
}

/// As in PyTorch, the phase stays near that of the operand with the greater real part.
inline Extended log_add_exp(Extended a, Extended b) {
  if (a.real() < b.real()) std::swap(a, b);
  if (std::isinf(a.real()) && a.real() == b.real()) {
    return a.real() < 0 ? b : std::log(std::exp(a) + std::exp(b));
  }
  return a + complex_log1p(std::exp(b - a));
}

}  // namespace assay::engine
