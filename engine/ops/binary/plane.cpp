// The angle and the length of a point in the plane, and the transfer of a sign.

#include "assay/engine/ops/binary.hpp"
#include "assay/engine/ops/elementwise.hpp"
#include "assay/engine/ops/logic.hpp"
#include "assay/engine/ops/ternary.hpp"
#include "assay/engine/ops/unary.hpp"

namespace assay::engine {
namespace {

/// A divisor that makes the derivatives 0 at the origin.
Tensor nonzero(const Tensor& length) { return where(eq(length, 0), 1, length); }

/// coordinate / (x² + y²), which does not overflow this way.
Tensor over_squared_length(const Tensor& coordinate, const Saved& s) {
  const Tensor length = nonzero(hypot(s.inputs[0], s.inputs[1]));
  return coordinate / length / length;
}

}  // namespace

Tensor atan2(const Operand& y, const Operand& x) {
  static const Elementwise op{
      "atan2",
      Typing::inexact,
      on_reals([](auto a, auto b) { return std::atan2(a, b); }),
      {[](const Saved& s, const Tensor& d) { return d * over_squared_length(s.inputs[1], s); },
       [](const Saved& s, const Tensor& d) { return -d * over_squared_length(s.inputs[0], s); }}};
  return op(y, x);
}

Tensor hypot(const Operand& a, const Operand& b) {
  static const Elementwise op{
      "hypot",
      Typing::numeric,
      on_reals([](auto x, auto y) { return std::hypot(x, y); }),
      {[](const Saved& s, const Tensor& d) { return d * (s.inputs[0] / nonzero(s.output)); },
       [](const Saved& s, const Tensor& d) { return d * (s.inputs[1] / nonzero(s.output)); }}};
  return op(a, b);
}

Tensor copysign(const Operand& magnitude, const Operand& sign_source) {
  static const Elementwise op{
      "copysign",
      Typing::inexact,
      on_reals([](auto a, auto b) { return std::copysign(a, b); }),
      {[](const Saved& s, const Tensor& d) { return d * (sign(s.inputs[0]) * sign(s.output)); },
       zero_partial}};
  return op(magnitude, sign_source);
}

}  // namespace assay::engine
