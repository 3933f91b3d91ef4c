// Exponentials and logarithms.

#include <numbers>

#include "assay/engine/kernels/logarithms.hpp"
#include "assay/engine/ops/binary.hpp"
#include "assay/engine/ops/elementwise.hpp"
#include "assay/engine/ops/unary.hpp"

namespace assay::engine {
namespace {

using std::numbers::ln10;
using std::numbers::ln2;

Extended complex_exp2(Extended z) { return std::exp(z * std::numbers::ln2_v<long double>); }

}  // namespace

Tensor exp(const Tensor& x) {
  static const Elementwise op{"exp",
                              Typing::inexact,
                              on_inexact([](auto a) { return lanes::exp(a); }),
                              {[](const Saved& s, const Tensor& d) { return d * s.output; }},
                              Saves::output};
  return op(x);
}

Tensor exp2(const Tensor& x) {
  static const Elementwise op{
      "exp2",
      Typing::inexact,
      on_reals([](auto a) { return std::exp2(a); }) | on_elements<Complex>(complex_exp2),
      {[](const Saved& s, const Tensor& d) { return d * (s.output * ln2); }}};
  return op(x);
}

Tensor expm1(const Tensor& x) {
  static const Elementwise op{
      "expm1",
      Typing::inexact,
      on_reals([](auto a) { return lanes::expm1(a); }) | on_elements<Complex>(complex_expm1),
      {[](const Saved& s, const Tensor& d) { return d * exp(s.inputs[0]); }}};
  return op(x);
}

Tensor log(const Tensor& x) {
  static const Elementwise op{"log",
                              Typing::inexact,
                              on_inexact([](auto a) { return lanes::log(a); }),
                              {[](const Saved& s, const Tensor& d) { return d / s.inputs[0]; }}};
  return op(x);
}

Tensor log2(const Tensor& x) {
  static const Elementwise op{
      "log2",
      Typing::inexact,
      on_reals([](auto a) { return std::log2(a); }) |
          on_elements<Complex>([](Complex z) { return std::log(z) / ln2; }),
      {[](const Saved& s, const Tensor& d) { return d / (s.inputs[0] * ln2); }}};
  return op(x);
}

Tensor log10(const Tensor& x) {
  static const Elementwise op{
      "log10",
      Typing::inexact,
      on_inexact([](auto a) { return std::log10(a); }),
      {[](const Saved& s, const Tensor& d) { return d / (s.inputs[0] * ln10); }}};
  return op(x);
}

Tensor log1p(const Tensor& x) {
  static const Elementwise op{
      "log1p",
      Typing::inexact,
      on_reals([](auto a) { return lanes::log1p(a); }) | on_elements<Complex>(complex_log1p),
      {[](const Saved& s, const Tensor& d) { return d / (s.inputs[0] + 1); }}};
  return op(x);
}

}  // namespace assay::engine
