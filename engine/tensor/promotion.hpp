#pragma once

#include "assay/engine/tensor/error.hpp"

namespace assay::engine {

/// The smallest dtype that both convert to, by PyTorch's rules.
DType promote(DType a, DType b);

/// What promotion looks at in an operand.
struct Promotable {
  DType dtype;
  bool is_number;
  bool has_axes;
};

/// The common dtype. Tensors of rank 0, and then numbers, count only if their category is higher.
DType common_type(std::span<const Promotable> operands);
DType result_type(std::span<const Operand> operands);
inline DType result_type(const Operands& operands) { return result_type(std::span(operands)); }

/// The dtype in which composite formulas are worked: f32 for the 16-bit floats.
constexpr DType working_dtype(DType dtype) { return is_16_bit_float(dtype) ? DType::f32 : dtype; }

/// Refuses a host number beyond the range of `dtype`. Any tensor passes.
void require_fits(const Call& call, const Operand& operand, DType dtype);

}  // namespace assay::engine
