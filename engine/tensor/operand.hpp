#pragma once

#include <concepts>
#include <vector>

#include "assay/engine/tensor/tensor.hpp"

namespace assay::engine {

/// A tensor or a host number. A number is the weakest kind of operand in type promotion.
class Operand {
 public:
  Operand(Tensor tensor) : tensor_(std::move(tensor)) {}
  Operand(const Number& number);
  template <std::convertible_to<Number> Host>
  Operand(Host number) : Operand(Number{number}) {}

  bool is_number() const { return is_number_; }
  /// A number is held exactly, at rank 0, in bool, i64, f64 or c128.
  const Tensor& tensor() const { return tensor_; }
  DType dtype() const { return tensor_.dtype(); }

 private:
  Tensor tensor_;
  bool is_number_ = false;
};

using Operands = std::vector<Operand>;

}  // namespace assay::engine
