#pragma once

#include "assay/engine/tensor/geometry.hpp"

namespace assay::engine {

/// NaN propagates through the last two, which take no complex number.
enum class Fold { sum, product, greatest, least };

/// Combines the elements along `axes`, which stay with size 1. It is untraced, works in 64 bits
/// and rounds once, to `result`.
Tensor folded(const Tensor& x, const AxisSet& axes, Fold fold, DType result);

}  // namespace assay::engine
