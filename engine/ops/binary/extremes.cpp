// The greater and the lesser of two operands.

#include <cmath>

#include "assay/engine/ops/binary.hpp"
#include "assay/engine/ops/bits.hpp"
#include "assay/engine/ops/elementwise.hpp"
#include "assay/engine/ops/logic.hpp"
#include "assay/engine/ops/ternary.hpp"

namespace assay::engine {
namespace {

/// The operand that was chosen gets the derivative, and half of it if the other equals it.
Partial share_of(std::size_t input) {
  return [input](const Saved& s, const Tensor& d) {
    const Tensor& own = s.inputs[input];
    const Tensor chosen = eq(own, s.output) | (isnan(own) & isnan(s.output));
    return where(chosen, where(eq(s.inputs[0], s.inputs[1]), d / 2, d), 0);
  };
}

template <class PrefersFirst>
Elementwise choice(std::string_view name, PrefersFirst prefers_first) {
  return {name,
          Typing::common,
          on_ordered([=](auto a, auto b) { return prefers_first(a, b) ? a : b; }),
          {share_of(0), share_of(1)}};
}

}  // namespace

Tensor maximum(const Operand& a, const Operand& b) {
  static const Elementwise op =
      choice("maximum", [](auto x, auto y) { return x > y || std::isnan(x); });
  return op(a, b);
}

Tensor minimum(const Operand& a, const Operand& b) {
  static const Elementwise op =
      choice("minimum", [](auto x, auto y) { return x < y || std::isnan(x); });
  return op(a, b);
}

Tensor fmax(const Operand& a, const Operand& b) {
  static const Elementwise op =
      choice("fmax", [](auto x, auto y) { return x > y || std::isnan(y); });
  return op(a, b);
}

Tensor fmin(const Operand& a, const Operand& b) {
  static const Elementwise op =
      choice("fmin", [](auto x, auto y) { return x < y || std::isnan(y); });
  return op(a, b);
}

}  // namespace assay::engine
