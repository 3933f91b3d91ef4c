#pragma once

// Fused kernels along the last axis. They are untraced, and take floating tensors of one shape and
// one dtype, with at least one axis.

#include <optional>

#include "assay/engine/tensor/tensor.hpp"

namespace assay::engine {

Tensor row_softmax(const Tensor& x);
Tensor row_log_softmax(const Tensor& x);
/// y · (d - Σ d·y): the Jacobian of y = softmax(x), times d.
Tensor row_softmax_slope(const Tensor& y, const Tensor& d);

/// (x - mean) / √(variance + eps) · weight + bias. The last two are rows.
Tensor row_standardised(const Tensor& x, double eps, const std::optional<Tensor>& weight = {},
                        const std::optional<Tensor>& bias = {});
/// (d - mean(d) - y · mean(d·y)) / √(variance + eps): the Jacobian of y, the standardised x, times
/// d.
Tensor row_standardised_slope(const Tensor& x, double eps, const Tensor& d);

}  // namespace assay::engine
