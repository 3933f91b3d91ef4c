#include "assay/engine/ops/reductions.hpp"

#include <limits>

#include "assay/engine/autograd/rules.hpp"
#include "assay/engine/kernels/fold.hpp"
#include "assay/engine/ops/binary.hpp"
#include "assay/engine/ops/casts.hpp"
#include "assay/engine/ops/logic.hpp"
#include "assay/engine/ops/shape.hpp"
#include "assay/engine/ops/ternary.hpp"

namespace assay::engine {
namespace {

/// Drops the reduced axes from `y`, which has size 1 along them, unless they are to be kept.
Tensor finished(const Tensor& y, const AxisSet& axes, bool keepdim) {
  if (keepdim) return y;
  Shape shape;
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    if (!axes[axis]) shape.push_back(y.shape()[axis]);
  }
  return reshape(y, shape);
}

Tensor row_sums(const Rows& rows, DType result) {
  const auto step = [](auto total, const auto& block) { return total + block.sum(); };
  if (is_complex(result)) return fold(rows, result, Complex{}, step);
  if (is_floating(result)) return fold(rows, result, 0.0, step);
  return fold(rows, result, std::uint64_t{0}, step);
}

Tensor row_maxima(const Rows& rows, DType result) {
  if (!is_floating(result)) {
    return fold(rows, result, std::numeric_limits<std::int64_t>::min(),
                [](auto best, const auto& block) { return std::max(best, block.maxCoeff()); });
  }
  return fold(rows, result, -std::numeric_limits<double>::infinity(),
              [](double best, const auto& block) {
                if (block.isNaN().any()) return std::numeric_limits<double>::quiet_NaN();
                return std::max(best, block.maxCoeff());
              });
}

/// Accumulates in 64 bits, and keeps the axes.
Tensor summed(const Tensor& x, const AxisSet& axes, DType result) {
  return record(row_sums({x, axes}, result), {x},
                linear_rule([=](const Tensor& t) { return summed(t, axes, result); },
                            [shape = x.shape()](const Tensor& g) { return expand(g, shape); }));
}

/// For an extreme that keeps its axes: the elements equal to it share its derivative evenly.
Rule extreme_rule(const AxisSet& axes) {
  const auto share = [axes](const Saved& s, std::size_t, const Tensor& d) {
    const Tensor ties = eq(s.inputs[0], s.output);
    return where(ties, widen(d) / summed(ties, axes, DType::i64), 0);
  };
  return {.reverse = share, .forward = [=](const Saved& s, std::size_t input, const Tensor& t) {
            return summed(share(s, input, t), axes, t.dtype());
          }};
}

}  // namespace

Tensor sum(const Tensor& x, const Shape& dims, bool keepdim, std::optional<DType> dtype) {
  const Call call{"sum", {x}};
  const DType result = dtype.value_or(is_inexact(x.dtype()) ? x.dtype() : DType::i64);
  call.require_defined(result != DType::c32, result);
  const AxisSet axes = axes_of(call, dims, x.rank());
  return finished(summed(dtype ? to(x, result) : x, axes, result), axes, keepdim);
}

Tensor mean(const Tensor& x, const Shape& dims, bool keepdim, std::optional<DType> dtype) {
  const Call call{"mean", {x}};
  const DType result = dtype.value_or(x.dtype());
  call.require_defined(is_inexact(result) && result != DType::c32, result);
  const AxisSet axes = axes_of(call, dims, x.rank());
  // Unlike sum, PyTorch's mean does not round its input to a 16-bit `dtype`.
  const Tensor input = x.dtype() == result ? x : to(x, working_dtype(result));
  const Tensor total = summed(input, axes, promote(result, DType::f64));
  return finished(to(total / Rows(x, axes).length, result), axes, keepdim);
}

Tensor amax(const Tensor& x, const Shape& dims, bool keepdim) {
  const Call call{"amax", {x}};
  call.require_defined(!is_complex(x.dtype()), x.dtype());
  const AxisSet axes = axes_of(call, dims, x.rank());
  const Rows rows(x, axes);
  call.require(rows.length > 0, "an empty axis has no maximum");
  return finished(record(row_maxima(rows, x.dtype()), {x}, extreme_rule(axes)), axes, keepdim);
}

Tensor sum_to(const Tensor& x, const Shape& shape) {
  if (x.shape() == shape) return x;
  const Call call{"sum_to", {x}};
  if (broadcast_shapes(call, shape, x.shape()) != x.shape()) {
    call.refuse(shape_text(shape) + " does not broadcast to it");
  }
  AxisSet axes(x.rank() - shape.size(), true);
  for (const std::int64_t size : shape) axes.push_back(size == 1);
  return reshape(summed(x, axes, x.dtype()), shape);
}

}  // namespace assay::engine
