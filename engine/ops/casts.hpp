#pragma once

#include "assay/engine/tensor/promotion.hpp"

namespace assay::engine {

/// Copies nothing if `x` has that dtype already.
Tensor to(const Tensor& x, DType dtype);

/// `x` in its working dtype. A composite operator widens, computes, and casts back.
inline Tensor widen(const Tensor& x) { return to(x, working_dtype(x.dtype())); }

Tensor conj(const Tensor& x);

}  // namespace assay::engine
