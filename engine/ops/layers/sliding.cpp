// Convolutions and pools, as products and reductions of unfolded views.

#include <algorithm>
#include <cmath>

#include <numeric>
#include "assay/engine/ops/arguments.hpp"
#include "assay/engine/ops/binary.hpp"
#include "assay/engine/ops/casts.hpp"
#include "assay/engine/ops/creation.hpp"
#include "assay/engine/ops/indexing.hpp"
#include "assay/engine/ops/layers.hpp"
#include "assay/engine/ops/logic.hpp"
#include "assay/engine/ops/products.hpp"
#include "assay/engine/ops/reductions.hpp"
#include "assay/engine/ops/shape.hpp"
#include "assay/engine/ops/ternary.hpp"

namespace assay::engine {
namespace {

/// How a window moves along one axis.
struct Sweep {
  std::int64_t taps, stride, padding, dilation;

  std::int64_t reach() const { return (taps - 1) * dilation + 1; }
};

struct Settings {
  Shape kernel, stride, padding, dilation;
};

std::vector<Sweep> sweeps_of(const Call& call, std::size_t axes, const Settings& settings) {
  const std::size_t rank = call.operands.front().tensor().rank();
  call.require(rank == axes + 1 || rank == axes + 2, "it has the wrong number of axes");
  std::vector<Sweep> sweeps;
  for (std::size_t axis = 0; axis < axes; ++axis) {
    const auto read = [&](const Shape& list, std::int64_t least) {
      call.require(list.size() == 1 || list.size() == axes, "a list has the wrong length");
      const std::int64_t value = list[axis % list.size()];
      call.require(value >= least && value <= INT32_MAX,
                   "a kernel size, stride, padding or dilation is out of range");
      return value;
    };
    sweeps.push_back({read(settings.kernel, 1), read(settings.stride, 1), read(settings.padding, 0),
                      read(settings.dilation, 1)});
  }
  return sweeps;
}

/// [..., places for each axis, taps for each axis]. `fill` is the padding, and `beyond` what a
/// window overhangs.
Tensor windows(const Call& call, Tensor x, const std::vector<Sweep>& sweeps, bool overhangs,
               const Number& fill, const Number& beyond) {
  const auto axes = std::ssize(sweeps);
  const auto first = static_cast<std::int64_t>(x.rank()) - axes;
  Shape paddings, overhang;
  for (std::int64_t axis = axes; axis-- > 0;) {
    const Sweep& sweep = sweeps[axis];
    const std::int64_t size = x.shape()[first + axis];
    const std::int64_t slack = size + 2 * sweep.padding - sweep.reach();
    std::int64_t extra = overhangs ? (sweep.stride - slack % sweep.stride) % sweep.stride : 0;
    if (slack + extra >= size + sweep.padding) extra = 0;
    call.require(slack + extra >= 0, "the window is larger than the input");
    paddings.insert(paddings.end(), {sweep.padding, sweep.padding});
    overhang.insert(overhang.end(), {0, extra});
  }
  x = pad(pad(x, paddings, Padding::constant, fill), overhang, Padding::constant, beyond);
  for (std::int64_t axis = 0; axis < axes; ++axis) {
    const Sweep& sweep = sweeps[axis];
    x = select(unfold(unfold(x, first + axis, sweep.reach(), sweep.stride), -1, 1, sweep.dilation),
               -1, 0);
  }
  return x;
}

/// [..., places for each axis, taps]
Tensor pool_windows(const Call& call, const Tensor& x, const std::vector<Sweep>& sweeps,
                    bool overhangs, const Number& fill, const Number& beyond) {
  return flatten(windows(call, x, sweeps, overhangs, fill, beyond), -std::ssize(sweeps));
}

Tensor convolve(const Call& call, std::size_t axes, const std::optional<Tensor>& bias,
                Settings settings, std::int64_t groups) {
  const Tensor& x = call.operands[0].tensor();
  const Tensor& weight = call.operands[1].tensor();
  call.require(x.dtype() == weight.dtype(), "the dtypes differ");
  require_arithmetic(call, x.dtype());
  call.require(weight.rank() == axes + 2, "the weight has the wrong number of axes");
  settings.kernel.assign(weight.shape().begin() + 2, weight.shape().end());
  const std::vector<Sweep> sweeps = sweeps_of(call, axes, settings);
  const bool has_batch = x.rank() == axes + 2;
  const Tensor input = widen(has_batch ? x : unsqueeze(x, 0));
  const std::int64_t outputs = weight.shape()[0];
  const std::int64_t depth = weight.shape()[1];
  call.require(groups > 0 && outputs % groups == 0 && input.shape()[1] == depth * groups,
               "the channels do not make these groups");
  require_type(call, "bias", bias, x.dtype(), {outputs});

  const Tensor patches = windows(call, input, sweeps, false, false, false);
  Shape shape(patches.shape().begin(), patches.shape().end() - std::ssize(sweeps));
  const std::int64_t places = element_count({shape.begin() + 2, shape.end()});
  const std::int64_t taps = element_count(settings.kernel);
  Shape order(patches.rank());
  std::iota(order.begin(), order.end(), 0);
  std::rotate(order.begin() + 2, order.end() - std::ssize(sweeps), order.end());
  const Tensor taps_first = permute(patches, order);
  const Tensor columns = reshape(taps_first, {shape[0], groups, depth * taps, places});
  Tensor y = matmul(reshape(widen(weight), {groups, outputs / groups, depth * taps}), columns);
  if (bias) y += reshape(widen(*bias), {groups, outputs / groups, 1});
  shape[1] = outputs;
  return to(reshape(y, {shape.begin() + (has_batch ? 0 : 1), shape.end()}), x.dtype());
}

std::vector<Sweep> pool_sweeps(const Call& call, std::size_t axes, Settings settings) {
  if (settings.stride.empty()) settings.stride = settings.kernel;
  std::vector<Sweep> sweeps = sweeps_of(call, axes, settings);
  for (const Sweep& sweep : sweeps)
    call.require(sweep.padding <= sweep.taps / 2, "the padding is over half the kernel");
  return sweeps;
}

/// Each element times the whole kernel, and those products added where they land.
Tensor spread(const Call& call, std::size_t axes, const std::optional<Tensor>& bias,
              Settings settings, const Shape& output_padding, std::int64_t groups) {
  const Tensor& x = call.operands[0].tensor();
  const Tensor& weight = call.operands[1].tensor();
  call.require(x.dtype() == weight.dtype(), "the dtypes differ");
  require_arithmetic(call, x.dtype());
  call.require(weight.rank() == axes + 2, "the weight has the wrong number of axes");
  call.require(output_padding.size() == 1 || output_padding.size() == axes,
               "a list has the wrong length");
  settings.kernel.assign(weight.shape().begin() + 2, weight.shape().end());
  const std::vector<Sweep> sweeps = sweeps_of(call, axes, settings);
  const bool has_batch = x.rank() == axes + 2;
  const Tensor input = widen(has_batch ? x : unsqueeze(x, 0));
  const std::int64_t batch = input.shape()[0], channels = input.shape()[1],
                     outputs = weight.shape()[1];
  call.require(groups > 0 && channels % groups == 0 && channels == weight.shape()[0],
               "the channels do not make these groups");
  require_type(call, "bias", bias, x.dtype(), {outputs * groups});

  const Shape places(input.shape().begin() + 2, input.shape().end());
  Tensor y = matmul(transpose(reshape(widen(weight), {groups, channels / groups,
                                                      outputs * element_count(settings.kernel)}),
                              1, 2),
                    reshape(input, {batch, groups, channels / groups, element_count(places)}));
  Shape shape{batch, outputs * groups};
  for (const Shape& part : {settings.kernel, places})
    shape.insert(shape.end(), part.begin(), part.end());
  y = reshape(y, shape);
  // Each turn folds the first axis of taps and the first of places into one axis at the end.
  for (std::size_t axis = 0; axis < axes; ++axis) {
    const Sweep& sweep = sweeps[axis];
    const std::int64_t further = output_padding[axis % output_padding.size()];
    const std::int64_t whole = (places[axis] - 1) * sweep.stride + sweep.reach() + further;
    call.require(further >= 0 && further <= INT32_MAX && whole > 2 * sweep.padding,
                 "the padding is out of range");
    Shape order(y.rank());
    std::iota(order.begin(), order.end(), 0);
    for (const std::int64_t moved : {std::int64_t{2}, static_cast<std::int64_t>(2 + axes - axis)}) {
      std::erase(order, moved);
      order.push_back(moved);
    }
    y = flatten(permute(y, order), -2);
    shape = y.shape();
    shape.back() = whole;
    const Tensor targets =
        unsqueeze(arange(sweep.taps) * sweep.dilation, 1) + arange(places[axis]) * sweep.stride;
    y = narrow(index_add(zeros(shape, y.dtype()), -1, flatten(targets), y), -1, sweep.padding,
               whole - 2 * sweep.padding);
  }
  Shape aligned(axes + 1, 1);
  aligned[0] = outputs * groups;
  if (bias) y += reshape(widen(*bias), aligned);
  return to(has_batch ? y : select(y, 0, 0), x.dtype());
}

Tensor average_pool(const Call& call, std::size_t axes, const Settings& settings, bool ceil_mode,
                    bool count_include_pad, std::optional<std::int64_t> divisor) {
  const Tensor& x = call.operands[0].tensor();
  call.require_defined(is_floating(x.dtype()), x.dtype());
  call.require(divisor != 0, "the divisor is 0");
  const std::vector<Sweep> sweeps = pool_sweeps(call, axes, settings);
  const Tensor totals = sum(pool_windows(call, widest(x), sweeps, ceil_mode, 0.0, 0.0), {-1});
  if (divisor) return to(totals / *divisor, x.dtype());
  const Tensor plane = ones({x.shape().end() - std::ssize(sweeps), x.shape().end()}, DType::f64);
  return to(
      totals / sum(pool_windows(call, plane, sweeps, ceil_mode, count_include_pad, 0.0), {-1}),
      x.dtype());
}

Tensor max_pool(const Call& call, std::size_t axes, const Settings& settings, bool ceil_mode) {
  const Tensor& x = call.operands[0].tensor();
  call.require_defined(x.dtype() != DType::boolean && !is_complex(x.dtype()), x.dtype());
  const Number lowest =
      is_floating(x.dtype()) ? Number(-HUGE_VAL) : Number(integer_range(x.dtype()).lowest);
  const std::vector<Sweep> sweeps = pool_sweeps(call, axes, settings);
  return to(max(pool_windows(call, widen(x), sweeps, ceil_mode, lowest, lowest), -1).values,
            x.dtype());
}

/// One axis at a time. Short windows are filled up with their last element, or for a sum with 0.
Tensor adaptive_pool(const Call& call, std::int64_t axes, const Shape& sizes, bool averages) {
  const Tensor& x = call.operands[0].tensor();
  call.require_defined(is_floating(x.dtype()), x.dtype());
  const auto first = static_cast<std::int64_t>(x.rank()) - axes;
  call.require(first == 1 || first == 2, "it has the wrong number of axes");
  call.require(sizes.size() == 1 || std::ssize(sizes) == axes, "a list has the wrong length");
  Tensor y = widest(x);
  for (std::int64_t axis = 0; axis < axes; ++axis) {
    const std::int64_t size = y.shape()[first + axis], places = sizes[axis % std::ssize(sizes)];
    call.require(size > 0 && places > 0 && places <= INT32_MAX, "a size is out of range");
    const Tensor scaled = unsqueeze(arange(places), 1) * size;
    const Tensor starts = floor_divide(scaled, places),
                 lasts = floor_divide(scaled + (size - 1), places);
    const Tensor taps = starts + arange(std::min(size, size / places + 2));
    const Tensor picked = transpose(y, first + axis, -1)[{ellipsis, minimum(taps, lasts)}];
    y = transpose(averages
                      ? sum(where(taps <= lasts, picked, 0), {-1}) / flatten(lasts - starts + 1)
                      : max(picked, -1).values,
                  first + axis, -1);
  }
  return to(y, x.dtype());
}

}  // namespace

Tensor conv1d(const Tensor& x, const Tensor& weight, const std::optional<Tensor>& bias,
              const Shape& stride, const Shape& padding, const Shape& dilation,
              std::int64_t groups) {
  return convolve({"conv1d", {x, weight}}, 1, bias, {{}, stride, padding, dilation}, groups);
}

Tensor conv2d(const Tensor& x, const Tensor& weight, const std::optional<Tensor>& bias,
              const Shape& stride, const Shape& padding, const Shape& dilation,
              std::int64_t groups) {
  return convolve({"conv2d", {x, weight}}, 2, bias, {{}, stride, padding, dilation}, groups);
}

Tensor conv_same(std::size_t axes, const Tensor& x, const Tensor& weight,
                 const std::optional<Tensor>& bias, const Shape& stride, const Shape& dilation,
                 std::int64_t groups) {
  const std::string_view name = axes == 1 ? "conv1d" : axes == 2 ? "conv2d" : "conv3d";
  const Call call{name, {x, weight}};
  call.require(weight.rank() == axes + 2, "the weight has the wrong number of axes");
  Shape paddings;
  for (const Sweep& sweep :
       sweeps_of(call, axes,
                 {{weight.shape().begin() + 2, weight.shape().end()}, stride, {0}, dilation})) {
    call.require(sweep.stride == 1, "padding that keeps the size needs a stride of 1");
    paddings.insert(paddings.begin(), {(sweep.reach() - 1) / 2, sweep.reach() / 2});
  }
  return convolve({name, {pad(x, paddings, Padding::constant, false), weight}}, axes, bias,
                  {{}, stride, {0}, dilation}, groups);
}

Tensor conv3d(const Tensor& x, const Tensor& weight, const std::optional<Tensor>& bias,
              const Shape& stride, const Shape& padding, const Shape& dilation,
              std::int64_t groups) {
  return convolve({"conv3d", {x, weight}}, 3, bias, {{}, stride, padding, dilation}, groups);
}

Tensor conv_transpose1d(const Tensor& x, const Tensor& weight, const std::optional<Tensor>& bias,
                        const Shape& stride, const Shape& padding, const Shape& output_padding,
                        std::int64_t groups, const Shape& dilation) {
  return spread({"conv_transpose1d", {x, weight}}, 1, bias, {{}, stride, padding, dilation},
                output_padding, groups);
}

Tensor conv_transpose2d(const Tensor& x, const Tensor& weight, const std::optional<Tensor>& bias,
                        const Shape& stride, const Shape& padding, const Shape& output_padding,
                        std::int64_t groups, const Shape& dilation) {
  return spread({"conv_transpose2d", {x, weight}}, 2, bias, {{}, stride, padding, dilation},
                output_padding, groups);
}

Tensor conv_transpose3d(const Tensor& x, const Tensor& weight, const std::optional<Tensor>& bias,
                        const Shape& stride, const Shape& padding, const Shape& output_padding,
                        std::int64_t groups, const Shape& dilation) {
  return spread({"conv_transpose3d", {x, weight}}, 3, bias, {{}, stride, padding, dilation},
                output_padding, groups);
}

Tensor avg_pool1d(const Tensor& x, const Shape& kernel, const Shape& stride, const Shape& padding,
                  bool ceil_mode, bool count_include_pad) {
  return average_pool({"avg_pool1d", {x}}, 1, {kernel, stride, padding, {1}}, ceil_mode,
                      count_include_pad, {});
}

Tensor avg_pool2d(const Tensor& x, const Shape& kernel, const Shape& stride, const Shape& padding,
                  bool ceil_mode, bool count_include_pad, std::optional<std::int64_t> divisor) {
  return average_pool({"avg_pool2d", {x}}, 2, {kernel, stride, padding, {1}}, ceil_mode,
                      count_include_pad, divisor);
}

Tensor avg_pool3d(const Tensor& x, const Shape& kernel, const Shape& stride, const Shape& padding,
                  bool ceil_mode, bool count_include_pad, std::optional<std::int64_t> divisor) {
  return average_pool({"avg_pool3d", {x}}, 3, {kernel, stride, padding, {1}}, ceil_mode,
                      count_include_pad, divisor);
}

Tensor max_pool1d(const Tensor& x, const Shape& kernel, const Shape& stride, const Shape& padding,
                  const Shape& dilation, bool ceil_mode) {
  return max_pool({"max_pool1d", {x}}, 1, {kernel, stride, padding, dilation}, ceil_mode);
}

Tensor max_pool2d(const Tensor& x, const Shape& kernel, const Shape& stride, const Shape& padding,
                  const Shape& dilation, bool ceil_mode) {
  return max_pool({"max_pool2d", {x}}, 2, {kernel, stride, padding, dilation}, ceil_mode);
}

Tensor max_pool3d(const Tensor& x, const Shape& kernel, const Shape& stride, const Shape& padding,
                  const Shape& dilation, bool ceil_mode) {
  return max_pool({"max_pool3d", {x}}, 3, {kernel, stride, padding, dilation}, ceil_mode);
}

Tensor adaptive_avg_pool1d(const Tensor& x, const Shape& sizes) {
  return adaptive_pool({"adaptive_avg_pool1d", {x}}, 1, sizes, true);
}

Tensor adaptive_avg_pool2d(const Tensor& x, const Shape& sizes) {
  return adaptive_pool({"adaptive_avg_pool2d", {x}}, 2, sizes, true);
}

Tensor adaptive_avg_pool3d(const Tensor& x, const Shape& sizes) {
  return adaptive_pool({"adaptive_avg_pool3d", {x}}, 3, sizes, true);
}

Tensor adaptive_max_pool2d(const Tensor& x, const Shape& sizes) {
  return adaptive_pool({"adaptive_max_pool2d", {x}}, 2, sizes, false);
}

std::vector<Tensor> max_pool2d_with_indices(const Tensor& x, const Shape& kernel,
                                            const Shape& stride, const Shape& padding,
                                            const Shape& dilation, bool ceil_mode) {
  const Tensor values = max_pool2d(x, kernel, stride, padding, dilation, ceil_mode);
  const Call call{"max_pool2d_with_indices", {x}};
  const std::vector<Sweep> sweeps = pool_sweeps(call, 2, {kernel, stride, padding, dilation});
  const Shape plane(x.shape().end() - 2, x.shape().end());
  const std::int64_t outside = element_count(plane);
  const Tensor places =
      pool_windows(call, reshape(arange(outside), plane), sweeps, ceil_mode, outside, outside);
  const Tensor taps = pool_windows(call, x.detached(), sweeps, ceil_mode, false, false);
  const Tensor wins = logical_or(eq(taps, unsqueeze(values.detached(), -1)), ne(taps, taps));
  return {values, amin(where(wins, places, outside), {-1})};
}

}  // namespace assay::engine
