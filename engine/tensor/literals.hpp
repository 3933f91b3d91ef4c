#pragma once

#include "assay/engine/tensor/tensor.hpp"

namespace assay::engine {

/// Copies the storage and keeps the strides.
Tensor from_literal(const Literal& literal);

/// Keeps the strides, and copies the storage from the first element to the last.
Literal to_literal(const Tensor& x);

}  // namespace assay::engine
