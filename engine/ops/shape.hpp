#pragma once

#include "assay/engine/tensor/tensor.hpp"

namespace assay::engine {

/// One size may be -1. It is a view whenever strides can express it, and otherwise a copy.
Tensor reshape(const Tensor& x, const Shape& shape);
Tensor transpose(const Tensor& x, std::int64_t dim0, std::int64_t dim1);
/// A size of -1 keeps that axis as it is.
Tensor expand(const Tensor& x, const Shape& sizes);

}  // namespace assay::engine
