#pragma once

// Tensors as batches of matrices.

#include "assay/engine/ops/casts.hpp"
#include "assay/engine/ops/shape.hpp"

namespace assay::engine {

inline Tensor adjoint(const Tensor& x) { return conj(transpose(x, -2, -1)); }
inline Shape batch_of(const Tensor& x) { return {x.shape().begin(), x.shape().end() - 2}; }

}  // namespace assay::engine
