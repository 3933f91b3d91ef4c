#pragma once

// Kernels that walk the last axis. They are untraced, and take no tensor of rank 0.

#include "assay/engine/tensor/tensor.hpp"

namespace assay::engine {

// Each works in i64, f64 or c128, by the category of its operands, and gives that dtype.

Tensor running_sums(const Tensor& x);
Tensor running_products(const Tensor& x);
/// Not for i64.
Tensor running_log_sums(const Tensor& x);
/// hᵢ = aᵢ·hᵢ₋₁ + bᵢ from h₀ = b₀, for operands of one shape and one inexact dtype.
Tensor linear_recurrence(const Tensor& a, const Tensor& b);

}  // namespace assay::engine
