// Operators that keep every element and rearrange the axes.

#include <algorithm>

#include "assay/engine/autograd/rules.hpp"
#include "assay/engine/ops/shape.hpp"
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

Tensor permute(const Tensor& x, const Shape& dims) {
  const Call call{"permute", {x}};
  if (dims.size() != x.rank()) call.refuse(shape_text(dims) + " does not name each axis once");
  axes_of(call, dims, x.rank());
  Shape shape, strides, inverse(x.rank());
  for (const std::int64_t dim : dims) {
    const std::size_t axis = axis_of(call, dim, x.rank());
    inverse[axis] = std::ssize(shape);
    shape.push_back(x.shape()[axis]);
    strides.push_back(x.strides()[axis]);
  }
  return record(x.strided(std::move(shape), std::move(strides)), {x},
                linear_rule([dims](const Tensor& t) { return permute(t, dims); },
                            [inverse](const Tensor& g) { return permute(g, inverse); }));
}

Tensor squeeze(const Tensor& x) {
  Shape shape = x.shape();
  std::erase(shape, 1);
  return reshape(x, shape);
}

Tensor squeeze(const Tensor& x, const Shape& dims) {
  if (dims.empty()) return x;
  const AxisSet axes = axes_of({"squeeze", {x}}, dims, x.rank());
  Shape shape;
  for (std::size_t axis = 0; axis < x.rank(); ++axis) {
    if (!axes[axis] || x.shape()[axis] != 1) shape.push_back(x.shape()[axis]);
  }
  return reshape(x, shape);
}

Tensor unsqueeze(const Tensor& x, std::int64_t dim) {
  const auto axis = static_cast<std::ptrdiff_t>(axis_of({"unsqueeze", {x}}, dim, x.rank() + 1));
  Shape shape = x.shape();
  shape.insert(shape.begin() + axis, 1);
  return reshape(x, shape);
}

Tensor flatten(const Tensor& x, std::int64_t start_dim, std::int64_t end_dim) {
  const Call call{"flatten", {x}};
  const std::size_t first = axis_of(call, start_dim, x.rank());
  const std::size_t last = axis_of(call, end_dim, x.rank());
  call.require(first <= last, "start_dim comes after end_dim");
  if (x.rank() == 0) return reshape(x, {1});
  Shape shape;
  for (std::size_t axis = 0; axis < x.rank(); ++axis) {
    if (axis <= first || axis > last) shape.push_back(1);
    shape.back() *= x.shape()[axis];
  }
  return reshape(x, shape);
}

bool is_contiguous(const Tensor& x) {
  if (x.size() == 0) return true;
  const std::vector<Run> runs = runs_of(x);
  return runs.size() == 1 && runs.front().stride == 1;
}

Tensor contiguous(const Tensor& x) {
  return is_contiguous(x) ? x : record(copy_as(x, x.dtype()), {x}, identity_rule());
}

}  // namespace assay::engine
