// sinc and its derivatives of every order.

#include <array>
#include <cmath>
#include <numbers>

#include "assay/engine/ops/binary.hpp"
#include "assay/engine/ops/elementwise.hpp"
#include "assay/engine/ops/unary.hpp"

namespace assay::engine {
namespace {

using std::numbers::pi;

/// The n-th derivative of f(t) = sin(t) / t is Σ (-1)ᵏ·t^(2k-n) / ((2k-n)!·(2k+1)), over 2k ≥ n.
template <class T>
T by_series(T t, int order) {
  constexpr int terms = 10;  // 1 / 20! is below the roundoff
  int power = order % 2;
  T term = power == 0 ? T{1} : t;
  if ((order + power) % 4 != 0) term = -term;
  T total{};
  for (int k = 0; k < terms; ++k, power += 2) {
    total += term / (order + power + 1.0);
    term *= -t * t / ((power + 1.0) * (power + 2.0));
  }
  return total;
}

/// t·f⁽ⁿ⁾ + n·f⁽ⁿ⁻¹⁾ = sin⁽ⁿ⁾(t), at t = πx. Taking the whole part out of x first is exact.
template <class T>
T by_recurrence(T x, int order) {
  const double whole = std::nearbyint(std::real(x));
  const double parity = std::fmod(whole, 2) == 0 ? 1 : -1;
  const T angle = pi * (x - whole);
  const std::array waves{parity * std::sin(angle), order == 0 ? T{} : parity * std::cos(angle)};
  T value{};
  for (int n = 0; n <= order; ++n) {
    const T wave = n % 4 < 2 ? waves[n % 2] : -waves[n % 2];
    value = (wave - static_cast<double>(n) * value) / pi / x;
  }
  return value;
}

template <class T>
T element_derivative(T x, int order) {
  const T value = std::abs(x) < 1 / pi ? by_series(pi * x, order) : by_recurrence(x, order);
  return value * std::pow(pi, order);
}

Tensor sinc_derivative(const Tensor& x, int order) {
  const Elementwise op{
      "sinc",
      Typing::inexact,
      on_reals([order](double a) { return element_derivative(a, order); }) |
          on_elements<Complex>([order](Complex z) { return element_derivative(z, order); }),
      {[order](const Saved& s, const Tensor& d) {
        return d * sinc_derivative(s.inputs[0], order + 1);
      }}};
  return op(x);
}

}  // namespace

Tensor sinc(const Tensor& x) { return sinc_derivative(x, 0); }

}  // namespace assay::engine
