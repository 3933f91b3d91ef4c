// Copies that reverse, rotate or repeat a tensor along its axes.

#include <algorithm>

#include "assay/engine/ops/indexing/places.hpp"
#include "assay/engine/ops/shape.hpp"
#include "assay/engine/tensor/tabulate.hpp"

namespace assay::engine {
namespace {

Tensor rolled(const Tensor& x, std::size_t axis, std::int64_t shift) {
  const std::int64_t size = x.shape()[axis];
  const std::int64_t wrapped = shift % size < 0 ? shift % size + size : shift % size;
  const auto dim = static_cast<std::int64_t>(axis);
  return cat({narrow(x, dim, size - wrapped, wrapped), narrow(x, dim, 0, size - wrapped)}, dim);
}

}  // namespace

Tensor flip(const Tensor& x, const Shape& dims) {
  const AxisSet axes = axes_of({"flip", {x}}, dims, x.rank());
  if (dims.empty() || x.size() <= 1) return x;
  Places places = Places::corner(x.shape());
  for (std::size_t axis = 0; axis < x.rank(); ++axis) {
    if (!axes[axis]) continue;
    const std::int64_t size = x.shape()[axis];
    places.redirect(axis, tabulate_positions(size, [&](std::int64_t i) { return size - 1 - i; }));
  }
  return read_at(x, places);
}

Tensor roll(const Tensor& x, const Shape& shifts, const Shape& dims) {
  const Call call{"roll", {x}};
  call.require(shifts.size() == std::max<std::size_t>(dims.size(), 1),
               "it needs one shift for each dim, or one shift and no dims");
  if (x.size() == 0) return x;
  if (dims.empty()) return reshape(rolled(flatten(x), 0, shifts.front()), x.shape());
  call.require(x.rank() > 0, "rank 0 has no axis");
  Tensor y = x;
  for (std::size_t i = 0; i < dims.size(); ++i) {
    y = rolled(y, axis_of(call, dims[i], x.rank()), shifts[i]);
  }
  return y;
}

Tensor repeat(const Tensor& x, const Shape& repeats) {
  const Call call{"repeat", {x}};
  call.require(repeats.size() >= x.rank(), "it needs a count for each axis");
  const std::size_t added = repeats.size() - x.rank();
  // Each axis gets a new one before it, which is expanded and then merged with it.
  Shape spaced, tiled, merged(repeats.size());
  for (std::size_t axis = 0; axis < repeats.size(); ++axis) {
    const std::int64_t size = axis < added ? 1 : x.shape()[axis - added];
    call.require(repeats[axis] >= 0, "a count cannot be negative");
    call.require(!__builtin_mul_overflow(size, repeats[axis], &merged[axis]), "a size overflows");
    spaced.insert(spaced.end(), {1, size});
    tiled.insert(tiled.end(), {size == 0 ? 1 : repeats[axis], size});
  }
  return reshape(contiguous(expand(reshape(x, spaced), tiled)), merged);
}

Tensor pixel_shuffle(const Tensor& x, std::int64_t r) {
  const Call call{"pixel_shuffle", {x}};
  call.require(x.rank() >= 3 && r > 0 && r <= INT32_MAX && x.shape().end()[-3] % (r * r) == 0,
               "the channels make no squares of that side");
  Shape shape = x.shape();
  const std::int64_t rows = shape.end()[-2], columns = shape.back();
  shape.end()[-3] /= r * r;
  const std::int64_t planes = element_count({shape.begin(), shape.end() - 2});
  shape.end()[-2] *= r;
  shape.back() *= r;
  return reshape(permute(reshape(x, {planes, r, r, rows, columns}), {0, 3, 1, 4, 2}), shape);
}

}  // namespace assay::engine
