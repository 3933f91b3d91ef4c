#pragma once

// Each gives (x - mean) / sqrt(variance + eps) · weight + bias, with a biased variance.

#include <optional>

#include "assay/engine/tensor/tensor.hpp"

namespace assay::engine {

/// Over the last axes, which have this shape, as weight and bias do.
Tensor layer_norm(const Tensor& x, const Shape& shape, const std::optional<Tensor>& weight = {},
                  const std::optional<Tensor>& bias = {}, const Number& eps = 1e-5);
/// The same with a mean of 0. By default, `eps` is the machine epsilon of the working dtype.
Tensor rms_norm(const Tensor& x, const Shape& shape, const std::optional<Tensor>& weight = {},
                const std::optional<Number>& eps = {});

// These take [batch, channels, ...], and a weight and a bias for each channel.

Tensor group_norm(const Tensor& x, std::int64_t groups, const std::optional<Tensor>& weight = {},
                  const std::optional<Tensor>& bias = {}, const Number& eps = 1e-5);
/// Tensors are immutable, so running statistics are only ever read, and `momentum` has no effect.
Tensor instance_norm(const Tensor& x, const std::optional<Tensor>& running_mean = {},
                     const std::optional<Tensor>& running_var = {},
                     const std::optional<Tensor>& weight = {},
                     const std::optional<Tensor>& bias = {}, bool use_input_stats = true,
                     const Number& momentum = 0.1, const Number& eps = 1e-5);
Tensor batch_norm(const Tensor& x, const std::optional<Tensor>& running_mean,
                  const std::optional<Tensor>& running_var,
                  const std::optional<Tensor>& weight = {}, const std::optional<Tensor>& bias = {},
                  bool training = false, const Number& momentum = 0.1, const Number& eps = 1e-5);

/// x / max(‖x‖ₚ, eps)
Tensor normalize(const Tensor& x, const Number& p = 2.0, std::int64_t dim = 1,
                 const Number& eps = 1e-12);

}  // namespace assay::engine
