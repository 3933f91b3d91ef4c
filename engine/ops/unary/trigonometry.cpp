// Circular and hyperbolic functions.

#include "assay/engine/ops/binary.hpp"
#include "assay/engine/ops/elementwise.hpp"
#include "assay/engine/ops/unary.hpp"

namespace assay::engine {
namespace {

/// d · (1 - y²), in one pass.
Tensor tanh_slope(const Tensor& y, const Tensor& d) {
  static const Elementwise op{
      "tanh",
      Typing::inexact,
      on_inexact([](auto a, auto t) { return t * (decltype(a){1} - a * a); }),
      {[](const Saved& s, const Tensor& t) { return t * (s.inputs[1] * (-2 * s.inputs[0])); },
       [](const Saved& s, const Tensor& t) { return tanh_slope(s.inputs[0], t); }}};
  return op(y, d);
}

}  // namespace

Tensor sin(const Tensor& x) {
  static const Elementwise op{
      "sin",
      Typing::inexact,
      on_inexact([](auto a) { return lanes::sin(a); }),
      {[](const Saved& s, const Tensor& d) { return d * cos(s.inputs[0]); }}};
  return op(x);
}

Tensor cos(const Tensor& x) {
  static const Elementwise op{
      "cos",
      Typing::inexact,
      on_inexact([](auto a) { return lanes::cos(a); }),
      {[](const Saved& s, const Tensor& d) { return -d * sin(s.inputs[0]); }}};
  return op(x);
}

Tensor tan(const Tensor& x) {
  static const Elementwise op{
      "tan",
      Typing::inexact,
      on_inexact([](auto a) { return lanes::tan(a); }),
      {[](const Saved& s, const Tensor& d) { return d * (1 + square(s.output)); }}};
  return op(x);
}

Tensor sinh(const Tensor& x) {
  static const Elementwise op{
      "sinh",
      Typing::inexact,
      on_inexact([](auto a) { return lanes::sinh(a); }),
      {[](const Saved& s, const Tensor& d) { return d * cosh(s.inputs[0]); }}};
  return op(x);
}

Tensor cosh(const Tensor& x) {
  static const Elementwise op{
      "cosh",
      Typing::inexact,
      on_inexact([](auto a) { return lanes::cosh(a); }),
      {[](const Saved& s, const Tensor& d) { return d * sinh(s.inputs[0]); }}};
  return op(x);
}

Tensor tanh(const Tensor& x) {
  static const Elementwise op{
      "tanh",
      Typing::inexact,
      on_inexact([](auto a) { return lanes::tanh(a); }),
      {[](const Saved& s, const Tensor& d) { return tanh_slope(s.output, d); }},
      Saves::output};
  return op(x);
}

}  // namespace assay::engine
