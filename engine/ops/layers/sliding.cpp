// Convolutions and pools, as products and reductions of unfolded views.

#include <algorithm>
#include <cmath>

#include "assay/engine/ops/arguments.hpp"
#include "assay/engine/ops/binary.hpp"
#include "assay/engine/ops/casts.hpp"
#include "assay/engine/ops/creation.hpp"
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

/// [..., rows, columns, taps]
Tensor pool_windows(const Call& call, const Tensor& x, const std::vector<Sweep>& sweeps,
                    bool overhangs, const Number& fill, const Number& beyond) {
  return flatten(windows(call, x, sweeps, overhangs, fill, beyond), -2);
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
  const Tensor taps_first =
      permute(patches, axes == 1 ? Shape{0, 1, 3, 2} : Shape{0, 1, 4, 5, 2, 3});
  const Tensor columns = reshape(taps_first, {shape[0], groups, depth * taps, places});
  Tensor y = matmul(reshape(widen(weight), {groups, outputs / groups, depth * taps}), columns);
  if (bias) y += reshape(widen(*bias), {groups, outputs / groups, 1});
  shape[1] = outputs;
  return to(reshape(y, {shape.begin() + (has_batch ? 0 : 1), shape.end()}), x.dtype());
}

std::vector<Sweep> pool_sweeps(const Call& call, Settings settings) {
  if (settings.stride.empty()) settings.stride = settings.kernel;
  std::vector<Sweep> sweeps = sweeps_of(call, 2, settings);
  for (const Sweep& sweep : sweeps)
    call.require(sweep.padding <= sweep.taps / 2, "the padding is over half the kernel");
  return sweeps;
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
  const std::string_view name = axes == 1 ? "conv1d" : "conv2d";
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

Tensor avg_pool2d(const Tensor& x, const Shape& kernel, const Shape& stride, const Shape& padding,
                  bool ceil_mode, bool count_include_pad, std::optional<std::int64_t> divisor) {
  const Call call{"avg_pool2d", {x}};
  call.require_defined(is_floating(x.dtype()), x.dtype());
  call.require(divisor != 0, "the divisor is 0");
  const std::vector<Sweep> sweeps = pool_sweeps(call, {kernel, stride, padding, {1}});
  const Tensor totals = sum(pool_windows(call, widest(x), sweeps, ceil_mode, 0.0, 0.0), {-1});
  if (divisor) return to(totals / *divisor, x.dtype());
  const Tensor plane = ones({x.shape().end() - 2, x.shape().end()}, DType::f64);
  return to(
      totals / sum(pool_windows(call, plane, sweeps, ceil_mode, count_include_pad, 0.0), {-1}),
      x.dtype());
}

Tensor max_pool2d(const Tensor& x, const Shape& kernel, const Shape& stride, const Shape& padding,
                  const Shape& dilation, bool ceil_mode) {
  const Call call{"max_pool2d", {x}};
  call.require_defined(x.dtype() != DType::boolean && !is_complex(x.dtype()), x.dtype());
  const Number lowest =
      is_floating(x.dtype()) ? Number(-HUGE_VAL) : Number(integer_range(x.dtype()).lowest);
  const std::vector<Sweep> sweeps = pool_sweeps(call, {kernel, stride, padding, dilation});
  return to(max(pool_windows(call, widen(x), sweeps, ceil_mode, lowest, lowest), -1).values,
            x.dtype());
}

std::vector<Tensor> max_pool2d_with_indices(const Tensor& x, const Shape& kernel,
                                            const Shape& stride, const Shape& padding,
                                            const Shape& dilation, bool ceil_mode) {
  const Tensor values = max_pool2d(x, kernel, stride, padding, dilation, ceil_mode);
  const Call call{"max_pool2d_with_indices", {x}};
  const std::vector<Sweep> sweeps = pool_sweeps(call, {kernel, stride, padding, dilation});
  const Shape plane(x.shape().end() - 2, x.shape().end());
  const std::int64_t outside = element_count(plane);
  const Tensor places =
      pool_windows(call, reshape(arange(outside), plane), sweeps, ceil_mode, outside, outside);
  const Tensor taps = pool_windows(call, x.detached(), sweeps, ceil_mode, false, false);
  const Tensor wins = logical_or(eq(taps, unsqueeze(values.detached(), -1)), ne(taps, taps));
  return {values, amin(where(wins, places, outside), {-1})};
}

}  // namespace assay::engine
