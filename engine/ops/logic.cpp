#include "assay/engine/ops/logic.hpp"

#include "assay/engine/ops/elementwise.hpp"

namespace assay::engine {

Tensor eq(const Operand& a, const Operand& b) {
  static const Elementwise op{"eq", Typing::predicate,
                              on_elements<std::int64_t, float, double, Complex>(std::equal_to{})};
  return op(a, b);
}

Tensor le(const Operand& a, const Operand& b) {
  static const Elementwise op{"le", Typing::predicate,
                              on_elements<std::int64_t, float, double>(std::less_equal{})};
  return op(a, b);
}

}  // namespace assay::engine
