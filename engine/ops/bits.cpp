#include "assay/engine/ops/bits.hpp"

#include <algorithm>

#include "assay/engine/ops/elementwise.hpp"
#include "assay/engine/ops/logic.hpp"

namespace assay::engine {
namespace {

// Read without its sign, a negative count is beyond the width.
constexpr std::uint64_t width = 64;

std::uint64_t shifted_left(std::uint64_t bits, std::uint64_t count) {
  return count < width ? bits << count : 0;
}

std::int64_t shifted_right(std::int64_t bits, std::uint64_t count) {
  return bits >> std::min(count, width - 1);
}

}  // namespace

Tensor bitwise_not(const Tensor& x) {
  static const Elementwise op{"bitwise_not", Typing::numeric,
                              on_elements<std::uint64_t>(std::bit_not{})};
  return x.dtype() == DType::boolean ? logical_not(x) : op(x);
}

Tensor bitwise_and(const Operand& a, const Operand& b) {
  static const Elementwise op{"bitwise_and", Typing::common,
                              on_elements<std::uint64_t>(std::bit_and{})};
  return op(a, b);
}

Tensor bitwise_or(const Operand& a, const Operand& b) {
  static const Elementwise op{"bitwise_or", Typing::common,
                              on_elements<std::uint64_t>(std::bit_or{})};
  return op(a, b);
}

Tensor bitwise_xor(const Operand& a, const Operand& b) {
  static const Elementwise op{"bitwise_xor", Typing::common,
                              on_elements<std::uint64_t>(std::bit_xor{})};
  return op(a, b);
}

Tensor bitwise_left_shift(const Operand& a, const Operand& b) {
  static const Elementwise op{"bitwise_left_shift", Typing::numeric,
                              on_elements<std::int64_t>(shifted_left)};
  return op(a, b);
}

Tensor bitwise_right_shift(const Operand& a, const Operand& b) {
  static const Elementwise op{"bitwise_right_shift", Typing::numeric,
                              on_elements<std::int64_t>(shifted_right)};
  return op(a, b);
}

}  // namespace assay::engine
