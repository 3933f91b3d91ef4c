#pragma once

#include "assay/engine/tensor/tensor.hpp"

namespace assay::engine {

Tensor full(const Shape& shape, const Number& value, DType dtype);

inline Tensor zeros_like(const Tensor& x) { return full(x.shape(), 0.0, x.dtype()); }
inline Tensor ones_like(const Tensor& x) { return full(x.shape(), 1.0, x.dtype()); }

}  // namespace assay::engine
