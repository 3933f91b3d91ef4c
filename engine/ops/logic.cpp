#include "assay/engine/ops/logic.hpp"

#include <cmath>

#include "assay/engine/ops/elementwise.hpp"

namespace assay::engine {
namespace {

template <class T>
bool truth(T value) {
  return value != T{};
}

}  // namespace

Tensor isnan(const Tensor& x) {
  static const Elementwise op{"isnan", Typing::predicate, on_all_elements([](auto a) {
                                return std::isnan(std::real(a)) || std::isnan(std::imag(a));
                              })};
  return op(x);
}

Tensor isinf(const Tensor& x) {
  static const Elementwise op{"isinf", Typing::predicate, on_all_elements([](auto a) {
                                return std::isinf(std::real(a)) || std::isinf(std::imag(a));
                              })};
  return op(x);
}

Tensor isfinite(const Tensor& x) {
  static const Elementwise op{"isfinite", Typing::predicate, on_all_elements([](auto a) {
                                return std::isfinite(std::real(a)) && std::isfinite(std::imag(a));
                              })};
  return op(x);
}

Tensor eq(const Operand& a, const Operand& b) {
  static const Elementwise op{"eq", Typing::predicate, on_all_elements(std::equal_to{})};
  return op(a, b);
}

Tensor ne(const Operand& a, const Operand& b) {
  static const Elementwise op{"ne", Typing::predicate, on_all_elements(std::not_equal_to{})};
  return op(a, b);
}

Tensor lt(const Operand& a, const Operand& b) {
  static const Elementwise op{"lt", Typing::predicate, on_ordered(std::less{})};
  return op(a, b);
}

Tensor le(const Operand& a, const Operand& b) {
  static const Elementwise op{"le", Typing::predicate, on_ordered(std::less_equal{})};
  return op(a, b);
}

Tensor gt(const Operand& a, const Operand& b) {
  static const Elementwise op{"gt", Typing::predicate, on_ordered(std::greater{})};
  return op(a, b);
}

Tensor ge(const Operand& a, const Operand& b) {
  static const Elementwise op{"ge", Typing::predicate, on_ordered(std::greater_equal{})};
  return op(a, b);
}

Tensor logical_not(const Tensor& x) {
  static const Elementwise op{"logical_not", Typing::predicate,
                              on_all_elements([](auto a) { return !truth(a); })};
  return op(x);
}

Tensor logical_and(const Operand& a, const Operand& b) {
  static const Elementwise op{"logical_and", Typing::predicate,
                              on_all_elements([](auto x, auto y) { return truth(x) && truth(y); })};
  return op(a, b);
}

Tensor logical_or(const Operand& a, const Operand& b) {
  static const Elementwise op{"logical_or", Typing::predicate,
                              on_all_elements([](auto x, auto y) { return truth(x) || truth(y); })};
  return op(a, b);
}

Tensor logical_xor(const Operand& a, const Operand& b) {
  static const Elementwise op{"logical_xor", Typing::predicate,
                              on_all_elements([](auto x, auto y) { return truth(x) != truth(y); })};
  return op(a, b);
}

}  // namespace assay::engine
