#pragma once

#include "assay/engine/tensor/tensor.hpp"

namespace assay::engine {

Tensor abs(const Tensor& x);
Tensor neg(const Tensor& x);
/// -1, 0 or 1, and 0 for NaN.
Tensor sign(const Tensor& x);

// These give f32 for integers and booleans.
Tensor exp(const Tensor& x);
Tensor log1p(const Tensor& x);
Tensor sin(const Tensor& x);
Tensor cos(const Tensor& x);
Tensor tanh(const Tensor& x);
Tensor erfc(const Tensor& x);
Tensor sigmoid(const Tensor& x);

inline Tensor operator-(const Tensor& x) { return neg(x); }

}  // namespace assay::engine
