#pragma once

#include "assay/engine/tensor/tensor.hpp"

namespace assay::engine {

/// Multiplies the last two axes and broadcasts the others. A vector is a row on the left and a
/// column on the right. The dtypes must be equal.
Tensor matmul(const Tensor& a, const Tensor& b);

}  // namespace assay::engine
