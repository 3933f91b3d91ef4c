#pragma once

// Values between the elements of [batch, channels, ...].

#include <optional>

#include "assay/engine/tensor/tensor.hpp"

namespace assay::engine {

enum class Interpolation { nearest, nearest_exact, linear, bilinear, trilinear, bicubic };

/// It takes a `size` for each axis after the channels, or else a `scale_factor`.
Tensor interpolate(const Tensor& x, const std::optional<Shape>& size,
                   const std::optional<Number>& scale_factor = {},
                   Interpolation mode = Interpolation::nearest,
                   std::optional<bool> align_corners = {},
                   std::optional<bool> recompute_scale_factor = {}, bool antialias = false);

enum class Sampling { bilinear, nearest, bicubic };
enum class Outside { zeros, border, reflection };

/// `grid` is [batch, places..., axes]. Its coordinates run from -1 to 1, and from the last axis.
Tensor grid_sample(const Tensor& x, const Tensor& grid, Sampling mode = Sampling::bilinear,
                   Outside padding = Outside::zeros, bool align_corners = false);

}  // namespace assay::engine
