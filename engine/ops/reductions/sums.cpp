// Sums, means and counts.

#include <numeric>

#include "assay/engine/ops/binary.hpp"
#include "assay/engine/ops/casts.hpp"
#include "assay/engine/ops/logic.hpp"
#include "assay/engine/ops/reductions.hpp"
#include "assay/engine/ops/reductions/axes.hpp"
#include "assay/engine/ops/shape.hpp"
#include "assay/engine/ops/ternary.hpp"

namespace assay::engine {
namespace {

Tensor without_nans(const Tensor& x) { return is_floating(x.dtype()) ? where(isnan(x), 0, x) : x; }

/// Whether `holds(count of nonzero elements, count of all)`.
template <class Holds>
Tensor quantified(std::string_view name, const Tensor& x, const Shape& dims, bool keepdim,
                  Holds holds) {
  const Call call{name, {x}};
  call.require_defined(x.dtype() != DType::c32, x.dtype());
  const AxisSet axes = dims.empty() ? AxisSet(x.rank(), false) : axes_of(call, dims, x.rank());
  const Tensor y = holds(summed(to(x, DType::boolean), axes, DType::i64), reduced_count(x, axes));
  return finished(x.dtype() == DType::u8 ? to(y, DType::u8) : y, axes, keepdim);
}

Shape every_dim(const Tensor& x) {
  Shape dims(x.rank());
  std::iota(dims.begin(), dims.end(), 0);
  return dims;
}

}  // namespace

Tensor sum(const Tensor& x, const Shape& dims, bool keepdim, std::optional<DType> dtype) {
  const Call call{"sum", {x}};
  const DType result = accumulated_dtype(x, dtype);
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
  return finished(to(total / reduced_count(x, axes), result), axes, keepdim);
}

Tensor nansum(const Tensor& x, const Shape& dims, bool keepdim, std::optional<DType> dtype) {
  const Call call{"nansum", {x}};
  const DType result = accumulated_dtype(x, dtype);
  call.require_defined(!is_complex(x.dtype()), x.dtype());
  call.require_defined(result != DType::c32 && !(is_complex(result) && is_floating(x.dtype())),
                       result);
  const AxisSet axes = axes_of(call, dims, x.rank());
  return finished(summed(to(without_nans(x), result), axes, result), axes, keepdim);
}

Tensor nanmean(const Tensor& x, const Shape& dims, bool keepdim, std::optional<DType> dtype) {
  const Call call{"nanmean", {x}};
  const DType result = dtype.value_or(x.dtype());
  call.require_defined(is_floating(x.dtype()), x.dtype());
  call.require_defined(is_floating(result), result);
  const AxisSet axes = axes_of(call, dims, x.rank());
  const Tensor total = summed(to(without_nans(x), result), axes, DType::f64);
  return finished(to(total / summed(!isnan(x), axes, DType::f64), result), axes, keepdim);
}

Tensor any(const Tensor& x, const Shape& dims, bool keepdim) {
  return quantified("any", x, dims, keepdim,
                    [](const Tensor& count, std::int64_t) { return count > 0; });
}

Tensor all(const Tensor& x, const Shape& dims, bool keepdim) {
  return quantified("all", x, dims, keepdim, eq);
}

Tensor any(const Tensor& x) { return any(x, every_dim(x)); }

Tensor all(const Tensor& x) { return all(x, every_dim(x)); }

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
