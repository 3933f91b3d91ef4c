#include "assay/engine/ops/sampling.hpp"

#include <cmath>

#include "assay/engine/ops/binary.hpp"
#include "assay/engine/ops/casts.hpp"
#include "assay/engine/ops/creation.hpp"
#include "assay/engine/ops/indexing.hpp"
#include "assay/engine/ops/logic.hpp"
#include "assay/engine/ops/reductions.hpp"
#include "assay/engine/ops/shape.hpp"
#include "assay/engine/ops/ternary.hpp"
#include "assay/engine/ops/unary.hpp"

namespace assay::engine {
namespace {

/// The weights of the elements at ⌊p⌋ - 1 to ⌊p⌋ + 2, or at the middle two, where t = p - ⌊p⌋.
std::vector<Tensor> neighbour_weights(const Tensor& t, bool is_cubic) {
  const Tensor s = 1 - t;
  if (!is_cubic) return {s, t};
  const auto outer = [](const Tensor& near, const Tensor& far) {
    return -0.75 * near * square(far);
  };
  // One polynomial in two forms: the slope vanishes at one end, and the value at the other.
  const auto inner = [](const Tensor& near, const Tensor& far) {
    return where(near < 0.5, 1 - square(near) * (2.25 - 1.25 * near),
                 far * (1 + near - 1.25 * square(near)));
  };
  return {outer(t, s), inner(t, s), inner(s, t), outer(s, t)};
}

/// A linear `blend` of x. Where a partial sum overflows it is taken of x / 4, since the sizes of a
/// cubic's weights add up to less than 2.
Tensor blended(const Tensor& x, const auto& blend) {
  const Tensor y = blend(widest(x));
  return x.dtype() == DType::f64 ? where(isfinite(y), y, 4 * blend(x / 4)) : y;
}

/// The last axis at these positions.
Tensor resampled(const Tensor& x, const Tensor& positions, bool is_cubic) {
  const Tensor below = floor(positions);
  std::int64_t offset = is_cubic ? -1 : 0;
  Tensor y = zeros({}, x.dtype());
  for (const Tensor& weight : neighbour_weights(positions - below, is_cubic))
    y += weight *
         index_select(x, -1, clamp(to(below, DType::i64) + offset++, 0, x.shape().back() - 1));
  return y;
}

/// The same under a filter that is `width` times as wide, and ends at the edges.
Tensor smoothed(const Tensor& x, const Tensor& positions, bool is_cubic, double width) {
  const auto reach = static_cast<std::int64_t>(std::ceil(width * (is_cubic ? 2 : 1)));
  const Tensor centres = unsqueeze(positions, 1);
  const Tensor taps = to(floor(centres), DType::i64) + arange(-reach, reach + 2);
  const Tensor inside = clamp(taps, 0, x.shape().back() - 1);
  const Tensor d = abs(taps - centres) / width, rest = 1 - d;
  const Tensor filter =
      is_cubic ? rest * where(d < 1, 1 + d - 1.5 * square(d), 0.5 * square(maximum(2 - d, 0)))
               : maximum(rest, 0);
  const Tensor weights = where(eq(taps, inside), filter, 0);
  return sum(x[{ellipsis, inside}] * (weights / sum(weights, {-1}, true)), {-1});
}

/// A place of any size, brought onto an axis.
Tensor folded(const Tensor& place, std::int64_t size, Outside padding, bool align_corners) {
  if (padding != Outside::reflection || size == 1) return to(clamp(place, 0, size - 1), DType::i64);
  const double edge = align_corners ? 0 : 0.5, span = static_cast<double>(size - 1) + 2 * edge;
  return to(span - edge - abs((place + edge) % (2 * span) - span), DType::i64);
}

}  // namespace

Tensor interpolate(const Tensor& x, const std::optional<Shape>& size,
                   const std::optional<Number>& scale_factor, Interpolation mode,
                   std::optional<bool> align_corners, std::optional<bool> recompute_scale_factor,
                   bool antialias) {
  using enum Interpolation;
  const Call call{"interpolate", {x}};
  call.require_defined(is_floating(x.dtype()), x.dtype());
  call.require(x.rank() >= 3 && x.rank() <= 5, "it takes 3, 4 or 5 axes");
  const bool recomputes = recompute_scale_factor.value_or(false);
  call.require(size.has_value() != scale_factor.has_value() && !(size && recomputes),
               "it takes a size, or else a scale_factor");
  call.require(!size || size->size() == 1 || size->size() == x.rank() - 2,
               "a list has the wrong length");
  call.require(mode <= nearest_exact ? !align_corners
                                     : x.rank() == (mode == linear      ? 3U
                                                    : mode == trilinear ? 5U
                                                                        : 4U),
               "the mode does not go with this rank and these options");
  call.require(!antialias || mode == bilinear || mode == bicubic,
               "antialias needs the mode bilinear or bicubic");
  Tensor y = x;
  std::vector<std::pair<Tensor, double>> stretches;
  for (std::int64_t axis = 2; axis < std::ssize(x.shape()); ++axis) {
    const std::int64_t before = x.shape()[axis];
    const auto length = static_cast<double>(before);
    const double count = size ? static_cast<double>((*size)[(axis - 2) % std::ssize(*size)])
                              : std::floor(length * as_double(*scale_factor));
    call.require(before > 0 && count > 0 && count <= INT32_MAX, "a size is out of range");
    const double step = size || recomputes ? length / count : 1 / as_double(*scale_factor);
    const Tensor places = arange(count, {}, 1.0, DType::f64);
    if (mode <= nearest_exact) {
      y = index_select(
          y, axis,
          minimum(to((places + (mode == nearest ? 0 : 0.5)) * step, DType::i64), before - 1));
      continue;
    }
    const Tensor positions = align_corners == true
                                 ? places * ((length - 1) / std::max(count - 1, 1.0))
                                 : (places + 0.5) * step - 0.5;
    stretches.emplace_back(positions, std::max(step, 1.0));
  }
  if (mode <= nearest_exact) return y;
  const auto resized = [&](Tensor image) {
    for (std::int64_t axis = 2; const auto& [positions, width] : stretches) {
      image = transpose(image, axis, -1);
      image = transpose(antialias ? smoothed(image, positions, mode == bicubic, width)
                                  : resampled(image, positions, mode == bicubic),
                        axis++, -1);
    }
    return image;
  };
  return to(blended(x, resized), x.dtype());
}

Tensor grid_sample(const Tensor& x, const Tensor& grid, Sampling mode, Outside padding,
                   bool align_corners) {
  const Call call{"grid_sample", {x, grid}};
  call.require_defined(is_floating(x.dtype()), x.dtype());
  call.require(x.dtype() == grid.dtype(), "the dtypes differ");
  const std::int64_t axes = std::ssize(x.shape()) - 2;
  call.require((axes == 2 || axes == 3) && grid.rank() == x.rank() &&
                   grid.shape()[0] == x.shape()[0] && grid.shape().back() == axes,
               "the grid does not fit the input");
  Shape shape(grid.shape().begin(), grid.shape().end() - 1);
  const std::int64_t points = element_count({shape.begin() + 1, shape.end()});
  shape.insert(shape.begin() + 1, x.shape()[1]);
  const Tensor coordinates = reshape(where(lt(abs(widest(grid)), 0x1p40), widest(grid), -0x1p40),
                                     {shape[0], 1, points, 1, axes});
  // [batch, 1, points, corners], which each axis multiplies by its taps.
  Tensor places = zeros({1}, DType::i64), weights = ones({1}, DType::f64),
         counts = ones({1}, DType::boolean);
  for (std::int64_t axis = 0; axis < axes; ++axis) {
    const std::int64_t size = x.shape()[2 + axis];
    call.require(size > 0, "an axis is empty");
    const Tensor position = (select(coordinates, -1, axes - 1 - axis) + 1) *
                                (0.5 * static_cast<double>(align_corners ? size - 1 : size)) -
                            (align_corners ? 0 : 0.5);
    const Tensor first = (mode == Sampling::nearest ? round(position) : floor(position)).detached();
    const Tensor own =
        mode == Sampling::nearest
            ? ones_like(position)
            : cat(neighbour_weights(position - first, mode == Sampling::bicubic), -1);
    const Tensor taps = first + (arange(own.shape().back()) - (mode == Sampling::bicubic ? 1 : 0));
    const Tensor inside = folded(taps, size, padding, align_corners);
    const Tensor is_seen = eq(padding == Outside::zeros ? taps : inside, inside);
    counts = flatten(logical_and(unsqueeze(counts, -1), unsqueeze(is_seen, -2)), -2);
    places = flatten(unsqueeze(places * size, -1) + unsqueeze(inside, -2), -2);
    weights = flatten(unsqueeze(weights, -1) * unsqueeze(own, -2), -2);
  }
  Shape corners = places.shape();
  corners[1] = shape[1];
  const auto sampled = [&](const Tensor& image) {
    const Tensor picked =
        reshape(take_along_dim(flatten(image, 2), flatten(places, 2), 2), corners);
    return sum(where(counts, picked * weights, 0), {-1});
  };
  return to(reshape(blended(x, sampled), shape), x.dtype());
}

}  // namespace assay::engine
