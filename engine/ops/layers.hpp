#pragma once

#include <optional>

#include "assay/engine/tensor/tensor.hpp"

namespace assay::engine {

/// x · weightᵀ + bias
Tensor linear(const Tensor& x, const Tensor& weight, const std::optional<Tensor>& bias = {});
/// The rows of `weight` at these positions. The row `padding_idx` gets no derivative.
Tensor embedding(const Tensor& positions, const Tensor& weight,
                 std::optional<std::int64_t> padding_idx = {});

// These take [channels, ...] or [batch, channels, ...]. A list of one stands for every axis.

/// Cross-correlations, with a weight of [outputs, channels / groups, kernel...].
Tensor conv1d(const Tensor& x, const Tensor& weight, const std::optional<Tensor>& bias = {},
              const Shape& stride = {1}, const Shape& padding = {0}, const Shape& dilation = {1},
              std::int64_t groups = 1);
Tensor conv2d(const Tensor& x, const Tensor& weight, const std::optional<Tensor>& bias = {},
              const Shape& stride = {1}, const Shape& padding = {0}, const Shape& dilation = {1},
              std::int64_t groups = 1);
Tensor conv3d(const Tensor& x, const Tensor& weight, const std::optional<Tensor>& bias = {},
              const Shape& stride = {1}, const Shape& padding = {0}, const Shape& dilation = {1},
              std::int64_t groups = 1);
/// A convolution over `axes` axes, padded so that their sizes stay. The stride must be 1.
Tensor conv_same(std::size_t axes, const Tensor& x, const Tensor& weight,
                 const std::optional<Tensor>& bias = {}, const Shape& stride = {1},
                 const Shape& dilation = {1}, std::int64_t groups = 1);

/// The adjoints of those, with a weight of [channels, outputs / groups, kernel...].
Tensor conv_transpose1d(const Tensor& x, const Tensor& weight,
                        const std::optional<Tensor>& bias = {}, const Shape& stride = {1},
                        const Shape& padding = {0}, const Shape& output_padding = {0},
                        std::int64_t groups = 1, const Shape& dilation = {1});
Tensor conv_transpose2d(const Tensor& x, const Tensor& weight,
                        const std::optional<Tensor>& bias = {}, const Shape& stride = {1},
                        const Shape& padding = {0}, const Shape& output_padding = {0},
                        std::int64_t groups = 1, const Shape& dilation = {1});
Tensor conv_transpose3d(const Tensor& x, const Tensor& weight,
                        const std::optional<Tensor>& bias = {}, const Shape& stride = {1},
                        const Shape& padding = {0}, const Shape& output_padding = {0},
                        std::int64_t groups = 1, const Shape& dilation = {1});

/// An empty stride is the kernel's size. With `ceil_mode`, the last window may overhang.
Tensor avg_pool2d(const Tensor& x, const Shape& kernel, const Shape& stride = {},
                  const Shape& padding = {0}, bool ceil_mode = false, bool count_include_pad = true,
                  std::optional<std::int64_t> divisor = {});
Tensor max_pool2d(const Tensor& x, const Shape& kernel, const Shape& stride = {},
                  const Shape& padding = {0}, const Shape& dilation = {1}, bool ceil_mode = false);
Tensor avg_pool1d(const Tensor& x, const Shape& kernel, const Shape& stride = {},
                  const Shape& padding = {0}, bool ceil_mode = false,
                  bool count_include_pad = true);
Tensor avg_pool3d(const Tensor& x, const Shape& kernel, const Shape& stride = {},
                  const Shape& padding = {0}, bool ceil_mode = false, bool count_include_pad = true,
                  std::optional<std::int64_t> divisor = {});
Tensor max_pool1d(const Tensor& x, const Shape& kernel, const Shape& stride = {},
                  const Shape& padding = {0}, const Shape& dilation = {1}, bool ceil_mode = false);
Tensor max_pool3d(const Tensor& x, const Shape& kernel, const Shape& stride = {},
                  const Shape& padding = {0}, const Shape& dilation = {1}, bool ceil_mode = false);

/// The windows are as long as they must be to give these sizes, and may overlap.
Tensor adaptive_avg_pool1d(const Tensor& x, const Shape& sizes);
Tensor adaptive_avg_pool2d(const Tensor& x, const Shape& sizes);
Tensor adaptive_avg_pool3d(const Tensor& x, const Shape& sizes);
Tensor adaptive_max_pool2d(const Tensor& x, const Shape& sizes);

/// The maxima, and the place of each in its plane.
std::vector<Tensor> max_pool2d_with_indices(const Tensor& x, const Shape& kernel,
                                            const Shape& stride = {}, const Shape& padding = {0},
                                            const Shape& dilation = {1}, bool ceil_mode = false);

/// softmax(scale · query·keyᵀ + mask) · value. A boolean mask says which keys a query sees, and one
/// that sees none gives zeros. `dropout` must be 0. With `grouped`, neighbouring heads share keys.
Tensor scaled_dot_product_attention(const Tensor& query, const Tensor& key, const Tensor& value,
                                    const std::optional<Tensor>& mask = {},
                                    const Number& dropout = 0.0, bool is_causal = false,
                                    const std::optional<Number>& scale = {}, bool grouped = false);

}  // namespace assay::engine
