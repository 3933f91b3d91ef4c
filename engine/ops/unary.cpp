#include "assay/engine/ops/unary.hpp"

#include <numbers>

#include "assay/engine/kernels/arrays.hpp"
#include "assay/engine/kernels/lanes.hpp"
#include "assay/engine/ops/binary.hpp"
#include "assay/engine/ops/casts.hpp"
#include "assay/engine/ops/elementwise.hpp"
#include "assay/engine/ops/logic.hpp"
#include "assay/engine/ops/ternary.hpp"

namespace assay::engine {
namespace {

/// SLEEF for real numbers, and the C++ library for complex ones.
template <class Floats, class Doubles, class Scalar>
Kernel analytic(Floats four_floats, Doubles two_doubles, Scalar scalar) {
  return on_lanes(four_floats, two_doubles, scalar) | on_elements<Complex>(scalar);
}

/// x / |x|, and 0 at 0.
Tensor direction(const Tensor& x) {
  return is_complex(x.dtype()) ? x / where(eq(x, 0), 1, abs(x)) : sign(x);
}

/// Near 0, |1 + z|² - 1 = x(2 + x) + y² keeps the digits that 1 + z loses.
Complex complex_log1p(Complex z) {
  const double x = z.real();
  const double y = z.imag();
  if (!(std::abs(z) < 0.5)) return std::log(1.0 + z);
  return {std::log1p(x * (2 + x) + y * y) / 2, std::atan2(y, 1 + x)};
}

/// exp(-|x|) cannot overflow.
template <std::floating_point T>
T logistic(T x) {
  const T small = std::exp(-std::abs(x));
  return (x < 0 ? small : 1) / (1 + small);
}

}  // namespace

Tensor abs(const Tensor& x) {
  static const Elementwise op{
      "abs",
      Typing::magnitude,
      on_arrays<float, double>([](const auto& a) { return a.abs(); }) |
          on_elements<std::uint64_t>([](std::uint64_t a) { return a >> 63 != 0 ? -a : a; }) |
          on_elements<Complex>([](Complex z) { return std::abs(z); }),
      {[](const Saved& s, const Tensor& d) { return d * conj(direction(s.inputs[0])); }}};
  return op(x);
}

Tensor neg(const Tensor& x) {
  static const Elementwise op{"neg",
                              Typing::numeric,
                              on_all_arrays([](const auto& a) { return -a; }),
                              {[](const Saved&, const Tensor& d) { return -d; }}};
  return op(x);
}

Tensor sign(const Tensor& x) {
  static const Elementwise op{
      "sign",
      Typing::common,
      on_elements<std::int64_t, float, double>([](auto a) { return (a > 0) - (a < 0); }),
      {zero_partial}};
  return op(x);
}

Tensor exp(const Tensor& x) {
  static const Elementwise op{
      "exp",
      Typing::inexact,
      analytic(Sleef_expf4_u10, Sleef_expd2_u10, [](auto a) { return std::exp(a); }),
      {[](const Saved& s, const Tensor& d) { return d * s.output; }}};
  return op(x);
}

Tensor log1p(const Tensor& x) {
  static const Elementwise op{
      "log1p",
      Typing::inexact,
      on_lanes(Sleef_log1pf4_u10, Sleef_log1pd2_u10, [](auto a) { return std::log1p(a); }) |
          on_elements<Complex>(complex_log1p),
      {[](const Saved& s, const Tensor& d) { return d / (s.inputs[0] + 1); }}};
  return op(x);
}

Tensor sin(const Tensor& x) {
  static const Elementwise op{
      "sin",
      Typing::inexact,
      analytic(Sleef_sinf4_u10, Sleef_sind2_u10, [](auto a) { return std::sin(a); }),
      {[](const Saved& s, const Tensor& d) { return d * cos(s.inputs[0]); }}};
  return op(x);
}

Tensor cos(const Tensor& x) {
  static const Elementwise op{
      "cos",
      Typing::inexact,
      analytic(Sleef_cosf4_u10, Sleef_cosd2_u10, [](auto a) { return std::cos(a); }),
      {[](const Saved& s, const Tensor& d) { return -d * sin(s.inputs[0]); }}};
  return op(x);
}

Tensor tanh(const Tensor& x) {
  static const Elementwise op{
      "tanh",
      Typing::inexact,
      analytic(Sleef_tanhf4_u10, Sleef_tanhd2_u10, [](auto a) { return std::tanh(a); }),
      {[](const Saved& s, const Tensor& d) { return d * (1 - s.output * s.output); }}};
  return op(x);
}

Tensor erfc(const Tensor& x) {
  static const Elementwise op{
      "erfc",
      Typing::inexact,
      on_elements<float, double>([](auto a) { return std::erfc(a); }),
      {[](const Saved& s, const Tensor& d) {
        return d * (exp(-s.inputs[0] * s.inputs[0]) * (-2 * std::numbers::inv_sqrtpi));
      }}};
  return op(x);
}

Tensor sigmoid(const Tensor& x) {
  static const Elementwise op{
      "sigmoid",
      Typing::inexact,
      on_elements<float, double>([](auto a) { return logistic(a); }) |
          on_elements<Complex>([](Complex z) { return 1.0 / (1.0 + std::exp(-z)); }),
      {[](const Saved& s, const Tensor& d) { return d * (s.output * sigmoid(-s.inputs[0])); }}};
  return op(x);
}

}  // namespace assay::engine
