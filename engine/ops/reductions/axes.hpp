#pragma once

// What the reductions share. Each keeps its axes, with size 1, until it is finished.

#include <optional>

#include "assay/engine/autograd/rules.hpp"
#include "assay/engine/tensor/geometry.hpp"

namespace assay::engine {

/// Drops the reduced axes from `y`, unless they are to be kept.
Tensor finished(const Tensor& y, const AxisSet& axes, bool keepdim);

/// How many elements go into each result.
std::int64_t reduced_count(const Tensor& x, const AxisSet& axes);

/// Accumulates in 64 bits, and rounds once, to `result`.
Tensor summed(const Tensor& x, const AxisSet& axes, DType result);

/// The rule of a reduction y, from d · ∂y/∂x for each element of x.
Rule reduction_rule(const AxisSet& axes, Partial partial);

/// The dtype of a sum or a product.
inline DType accumulated_dtype(const Tensor& x, std::optional<DType> requested) {
  return requested.value_or(is_inexact(x.dtype()) ? x.dtype() : DType::i64);
}

}  // namespace assay::engine
