// Views of some of a tensor's elements.

#include "assay/engine/ops/shape/windows.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "assay/engine/autograd/rules.hpp"
#include "assay/engine/ops/creation.hpp"
#include "assay/engine/ops/indexing/places.hpp"
#include "assay/engine/tensor/geometry.hpp"
#include "assay/engine/tensor/size_limit.hpp"

namespace assay::engine {
namespace {

/// Records `view`, which `again` makes of any tensor shaped like `x`. Applied to the elements'
/// numbers, it tells where each cotangent belongs.
Tensor recorded_view(const Tensor& view, const Tensor& x,
                     const std::function<Tensor(const Tensor&)>& again) {
  if (!x.is_traced()) return view;
  const auto adjoint = [again, shape = x.shape()](const Tensor& g) {
    const Places places = Places::listed(again(numbered(shape)));
    return reshape(add_at(zeros({element_count(shape)}, g.dtype()), places, g), shape);
  };
  return record(view, {x}, linear_rule(again, adjoint));
}

std::size_t real_axis(const Call& call, const Tensor& x, std::int64_t dim) {
  call.require(x.rank() > 0, "rank 0 has no axis");
  return axis_of(call, dim, x.rank());
}

/// An upper estimate of the memory that a view takes.
std::int64_t view_bytes(const Tensor& x) { return 256 + 16 * std::ssize(x.shape()); }

}  // namespace

Tensor sliced(const Tensor& x, std::size_t axis, std::int64_t start, std::int64_t length,
              std::int64_t step) {
  if (length == x.shape()[axis]) return x;
  Shape shape = x.shape(), strides = x.strides();
  shape[axis] = length;
  const bool is_empty = element_count(shape) == 0;
  const std::int64_t offset = is_empty ? 0 : start * strides[axis];
  // A step that is never taken may be large enough to overflow.
  if (!is_empty && length > 1) strides[axis] *= step;
  const Tensor view = x.strided(std::move(shape), std::move(strides), offset);
  const auto again = [=](const Tensor& t) { return sliced(t, axis, start, length, step); };
  if (step != 1 || is_empty || !x.is_traced()) return recorded_view(view, x, again);
  Shape widths(2 * (x.rank() - 1 - axis), 0);
  widths.insert(widths.end(), {start, x.shape()[axis] - start - length});
  return record(view, {x},
                linear_rule(again, [widths](const Tensor& g) { return pad(g, widths); }));
}

Tensor selected(const Call& call, const Tensor& x, std::size_t axis, std::int64_t index) {
  const std::int64_t size = x.shape()[axis];
  if (index < -size || index >= size) {
    call.refuse(fmt::format("index {} is out of range for an axis of size {}", index, size));
  }
  return squeeze(sliced(x, axis, index < 0 ? index + size : index, 1),
                 {static_cast<std::int64_t>(axis)});
}

Tensor select(const Tensor& x, std::int64_t dim, std::int64_t index) {
  const Call call{"select", {x}};
  return selected(call, x, real_axis(call, x, dim), index);
}

Tensor narrow(const Tensor& x, std::int64_t dim, std::int64_t start, std::int64_t length) {
  const Call call{"narrow", {x}};
  const std::size_t axis = real_axis(call, x, dim);
  const std::int64_t size = x.shape()[axis];
  const std::int64_t first = start < 0 ? start + size : start;
  if (first < 0 || length < 0 || length > size - first) {
    call.refuse(fmt::format("an axis of size {} has no {} elements from {}", size, length, start));
  }
  return sliced(x, axis, first, length);
}

Tensor diagonal(const Tensor& x, std::int64_t offset, std::int64_t dim1, std::int64_t dim2) {
  const Call call{"diagonal", {x}};
  const std::size_t down = axis_of(call, dim1, x.rank()), across = axis_of(call, dim2, x.rank());
  call.require(down != across, "dim1 and dim2 are the same axis");
  Shape shape, strides;
  for (std::size_t axis = 0; axis < x.rank(); ++axis) {
    if (axis == down || axis == across) continue;
    shape.push_back(x.shape()[axis]);
    strides.push_back(x.strides()[axis]);
  }
  const std::int64_t rows = x.shape()[down], columns = x.shape()[across];
  const std::int64_t shift = std::clamp(offset, -rows, columns);
  const std::int64_t row = std::max<std::int64_t>(-shift, 0), column = row + shift;
  const std::int64_t length = std::min(rows - row, columns - column);
  shape.push_back(length);
  const bool is_empty = element_count(shape) == 0;
  strides.push_back(is_empty || length == 1 ? 1 : x.strides()[down] + x.strides()[across]);
  const std::int64_t first = is_empty ? 0 : row * x.strides()[down] + column * x.strides()[across];
  return recorded_view(x.strided(std::move(shape), std::move(strides), first), x,
                       [=](const Tensor& t) { return diagonal(t, offset, dim1, dim2); });
}

Tensor unfold(const Tensor& x, std::int64_t dim, std::int64_t size, std::int64_t step) {
  const Call call{"unfold", {x}};
  const std::size_t axis = axis_of(call, dim, x.rank());
  const std::int64_t room = x.rank() == 0 ? 1 : x.shape()[axis];
  call.require(step > 0, "the step must be positive");
  if (size < 0 || size > room) {
    call.refuse(fmt::format("an axis of size {} has no window of size {}", room, size));
  }
  if (x.rank() == 0) return sliced(at_least_vector(x), 0, 0, size);
  Shape shape = x.shape(), strides = x.strides();
  call.require(!__builtin_add_overflow((room - size) / step, 1, &shape[axis]),
               "the number of windows overflows");
  shape.push_back(size);
  strides.push_back(x.strides()[axis]);
  if (shape[axis] > 1 && size > 0 && x.size() > 0) strides[axis] *= step;
  return recorded_view(x.strided(std::move(shape), std::move(strides)), x,
                       [=](const Tensor& t) { return unfold(t, dim, size, step); });
}

std::vector<Tensor> split(const Tensor& x, std::int64_t size, std::int64_t dim) {
  const Call call{"split", {x}};
  const std::int64_t total = x.shape()[real_axis(call, x, dim)];
  call.require(size > 0 || (size == 0 && total == 0), "the size of a piece must be positive");
  if (total == 0) return {x};
  const std::int64_t count = (total - 1) / size + 1;
  if (count > size_limit() / view_bytes(x)) refuse_size(fmt::format("a split into {}", count));
  Shape sizes(count, size);
  sizes.back() = total - (count - 1) * size;
  return split_with_sizes(x, sizes, dim);
}

std::vector<Tensor> split_with_sizes(const Tensor& x, const Shape& sizes, std::int64_t dim) {
  const Call call{"split", {x}};
  const std::size_t axis = real_axis(call, x, dim);
  const std::int64_t total = x.shape()[axis];
  std::vector<Tensor> pieces;
  std::int64_t start = 0;
  for (const std::int64_t size : sizes) {
    if (size < 0 || size > total - start) break;
    pieces.push_back(sliced(x, axis, start, size));
    start += size;
  }
  if (pieces.size() != sizes.size() || start != total) {
    call.refuse(fmt::format("{} does not divide an axis of size {}", shape_text(sizes), total));
  }
  return pieces;
}

}  // namespace assay::engine
