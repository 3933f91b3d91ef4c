// Circular and hyperbolic functions.

#include "assay/engine/kernels/lanes.hpp"
#include "assay/engine/ops/binary.hpp"
#include "assay/engine/ops/elementwise.hpp"
#include "assay/engine/ops/unary.hpp"

namespace assay::engine {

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

Tensor tan(const Tensor& x) {
  static const Elementwise op{
      "tan",
      Typing::inexact,
      analytic(Sleef_tanf4_u10, Sleef_tand2_u10, [](auto a) { return std::tan(a); }),
      {[](const Saved& s, const Tensor& d) { return d * (1 + square(s.output)); }}};
  return op(x);
}

Tensor sinh(const Tensor& x) {
  static const Elementwise op{
      "sinh",
      Typing::inexact,
      analytic(Sleef_sinhf4_u10, Sleef_sinhd2_u10, [](auto a) { return std::sinh(a); }),
      {[](const Saved& s, const Tensor& d) { return d * cosh(s.inputs[0]); }}};
  return op(x);
}

Tensor cosh(const Tensor& x) {
  static const Elementwise op{
      "cosh",
      Typing::inexact,
      analytic(Sleef_coshf4_u10, Sleef_coshd2_u10, [](auto a) { return std::cosh(a); }),
      {[](const Saved& s, const Tensor& d) { return d * sinh(s.inputs[0]); }}};
  return op(x);
}

Tensor tanh(const Tensor& x) {
  static const Elementwise op{
      "tanh",
      Typing::inexact,
      analytic(Sleef_tanhf4_u10, Sleef_tanhd2_u10, [](auto a) { return std::tanh(a); }),
      {[](const Saved& s, const Tensor& d) { return d * (1 - square(s.output)); }}};
  return op(x);
}

}  // namespace assay::engine
