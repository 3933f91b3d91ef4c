#include "assay/engine/ops/shape.hpp"

#include <algorithm>

#include "assay/engine/autograd/rules.hpp"
#include "assay/engine/tensor/reader.hpp"

namespace assay::engine {
namespace {

/// `shape` with its -1 filled in, if it can hold exactly `count` elements.
std::optional<Shape> holding(Shape shape, std::int64_t count) {
  const auto open = std::ranges::find(shape, -1);
  if (open != shape.end()) *open = 1;
  std::int64_t nonzero = 1;
  for (const std::int64_t size : shape) {
    if (size < 0 || (size > 0 && __builtin_mul_overflow(nonzero, size, &nonzero))) return {};
  }
  if (open != shape.end()) {
    if (element_count(shape) == 0) return {};
    *open = count / nonzero;
  }
  if (element_count(shape) != count) return {};
  return shape;
}

/// Strides exist if the new axes only subdivide the runs of `x`.
std::optional<Shape> view_strides(const Tensor& x, const Shape& shape) {
  if (x.size() == 0) return dense_strides(shape);
  const std::vector<Run> runs = runs_of(x);
  auto next = runs.begin();
  Run rest = *next++;
  Shape strides(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    if (rest.size == 1 && next != runs.end()) rest = *next++;
    if (rest.size % shape[axis] != 0) return {};
    strides[axis] = rest.stride;
    rest = {rest.size / shape[axis], rest.stride * shape[axis]};
  }
  return strides;
}

/// `sizes` with each -1 filled in, if `shape` broadcasts to it.
std::optional<Shape> expanded(const Shape& shape, Shape sizes) {
  if (sizes.size() < shape.size()) return {};
  auto size = sizes.rbegin();
  for (auto old = shape.rbegin(); old != shape.rend(); ++old, ++size) {
    if (*size == -1) *size = *old;
    if (*old != 1 && *old != *size) return {};
  }
  if (std::ranges::any_of(sizes, [](std::int64_t each) { return each < 0; })) return {};
  return sizes;
}

}  // namespace

Tensor reshape(const Tensor& x, const Shape& shape) {
  if (x.shape() == shape) return x;
  const std::optional<Shape> target = holding(shape, x.size());
  if (!target) Call{"reshape", {x}}.refuse("its elements do not fill " + shape_text(shape));
  const std::optional<Shape> strides = view_strides(x, *target);
  const Tensor y = strides ? x.strided(*target, *strides)
                           : copy_as(x, x.dtype()).strided(*target, dense_strides(*target));
  return record(y, {x},
                linear_rule([shape](const Tensor& t) { return reshape(t, shape); },
                            [old = x.shape()](const Tensor& g) { return reshape(g, old); }));
}

Tensor transpose(const Tensor& x, std::int64_t dim0, std::int64_t dim1) {
  const Call call{"transpose", {x}};
  const std::size_t first = axis_of(call, dim0, x.rank());
  const std::size_t second = axis_of(call, dim1, x.rank());
  if (first == second) return x;
  const auto swapped = [&](Shape values) {
    std::swap(values[first], values[second]);
    return values;
  };
  const auto same = [=](const Tensor& d) { return transpose(d, dim0, dim1); };
  return record(x.strided(swapped(x.shape()), swapped(x.strides())), {x}, linear_rule(same, same));
}

Tensor expand(const Tensor& x, const Shape& sizes) {
  if (x.shape() == sizes) return x;
  const std::optional<Shape> target = expanded(x.shape(), sizes);
  if (!target) Call{"expand", {x}}.refuse("it does not broadcast to " + shape_text(sizes));
  return record(broadcast_view(x, *target), {x}, identity_rule());
}

}  // namespace assay::engine
