#pragma once

#include "assay/engine/tensor/tensor.hpp"

namespace assay::engine {

/// [batch..., m, k] times [batch..., k, n], untraced. The operands broadcast to `batch`.
Tensor matrix_product(const Tensor& a, const Tensor& b, const Shape& batch);

}  // namespace assay::engine
