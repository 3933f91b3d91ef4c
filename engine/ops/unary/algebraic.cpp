// Signs, squares and roots.

#include "assay/engine/ops/binary.hpp"
#include "assay/engine/ops/casts.hpp"
#include "assay/engine/ops/elementwise.hpp"
#include "assay/engine/ops/logic.hpp"
#include "assay/engine/ops/ternary.hpp"
#include "assay/engine/ops/unary.hpp"

namespace assay::engine {

Tensor abs(const Tensor& x) {
  static const Elementwise op{
      "abs",
      Typing::magnitude,
      on_reals([](auto a) { return std::abs(a); }) |
          on_elements<std::uint64_t>([](std::uint64_t a) { return a >> 63 != 0 ? -a : a; }) |
          on_elements<Complex>([](Complex z) { return std::abs(z); }),
      {[](const Saved& s, const Tensor& d) { return d * conj(sgn(s.inputs[0])); }}};
  return op(x);
}

Tensor neg(const Tensor& x) {
  static const Elementwise op{"neg",
                              Typing::numeric,
                              on_wrapping(std::negate{}),
                              {[](const Saved&, const Tensor& d) { return -d; }},
                              Saves::nothing};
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

Tensor sgn(const Tensor& x) {
  Call{"sgn", {x}}.require_defined(x.dtype() != DType::c32, x.dtype());
  return is_complex(x.dtype()) ? x / where(eq(x, 0), 1, abs(x)) : sign(x);
}

Tensor square(const Tensor& x) {
  static const Elementwise op{
      "square",
      Typing::numeric,
      on_wrapping([](auto a) { return a * a; }),
      {[](const Saved& s, const Tensor& d) { return d * (s.inputs[0] + s.inputs[0]); }},
      Saves::inputs};
  return op(x.dtype() == DType::boolean ? to(x, DType::i64) : x);
}

Tensor reciprocal(const Tensor& x) {
  static const Elementwise op{
      "reciprocal",
      Typing::inexact,
      on_inexact([](auto a) { return decltype(a){1} / a; }),
      {[](const Saved& s, const Tensor& d) { return -d * s.output * s.output; }}};
  return op(x);
}

Tensor sqrt(const Tensor& x) {
  static const Elementwise op{
      "sqrt",
      Typing::inexact,
      on_inexact([](auto a) { return std::sqrt(a); }),
      {[](const Saved& s, const Tensor& d) { return d / (s.output + s.output); }}};
  return op(x);
}

Tensor rsqrt(const Tensor& x) {
  static const Elementwise op{"rsqrt",
                              Typing::inexact,
                              on_inexact([](auto a) { return decltype(a){1} / std::sqrt(a); }),
                              {[](const Saved& s, const Tensor& d) {
                                return d * (-0.5 * (s.output * s.output * s.output));
                              }}};
  return op(x);
}

}  // namespace assay::engine
