#pragma once

#include <vector>

#include "assay/core/blocks.hpp"
#include "assay/engine/tensor/tensor.hpp"

namespace assay::engine {

/// (a · scale_a) times (b · scale_b), for matrices of 8-bit floats. The scales are f32: one for
/// each matrix, or one for each row of `a` and each column of `b`.
Tensor scaled_mm(const Tensor& a, const Tensor& b, const Tensor& scale_a, const Tensor& scale_b,
                 DType out_dtype = DType::f32);

/// The codes and the scales of an f32 tensor. They have no derivative.
std::vector<Tensor> quantize(const Tensor& x, BlockFormat format);
/// In f32, and exact.
Tensor dequantize(const Tensor& codes, const Tensor& scales, BlockFormat format);
/// `linear`, with such a weight.
Tensor quantized_linear(const Tensor& x, const Tensor& codes, const Tensor& scales,
                        BlockFormat format);

}  // namespace assay::engine
