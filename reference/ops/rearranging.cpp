// The operators that copy elements into a new order.

#include <algorithm>

#include "assay/reference/array/axes.hpp"
#include "assay/reference/array/promotion.hpp"
#include "assay/reference/array/views.hpp"
#include "assay/reference/ops/families.hpp"

namespace assay::reference {
namespace {

Array flip(const Call& call) {
  Array x = call.input();
  const Shape dims = call.integers("dims");
  Reduction::over(x, dims, false);  // Refuses an axis that is named twice.
  for (const std::int64_t dim : dims) {
    x = map_lines(x, axis_of(dim, x.rank()),
                  [](Scalars line) { return Line(line.rbegin(), line.rend()); });
  }
  return x;
}

/// y[i] = x[(i - shift) mod n]
Line rolled(Scalars line, std::int64_t shift) {
  const std::int64_t n = std::ssize(line);
  Line moved;
  for (std::int64_t i = 0; i < n; ++i) moved.push_back(line[(i - shift % n + n) % n]);
  return moved;
}

Array roll(const Call& call) {
  Array x = call.input();
  const Shape shifts = call.integers("shifts"), dims = call.integers("dims");
  if (x.elements.empty() && shifts.size() != std::max<std::size_t>(dims.size(), 1))
    throw NotModelled("stray shifts with nothing to roll");
  require(shifts.size() == std::max<std::size_t>(dims.size(), 1), "roll.shifts",
          "shifts {} do not match dims {}", shape_text(shifts), shape_text(dims));
  const auto strays = [&](std::int64_t dim) { return dim < -x.rank() || dim >= x.rank(); };
  if (x.elements.empty() && std::ranges::any_of(dims, strays))
    throw NotModelled("a stray dim with nothing to roll");
  if (dims.empty()) x.elements = rolled(x.elements, shifts.front());
  for (std::size_t i = 0; i < dims.size(); ++i) {
    x = map_lines(x, real_axis_of(dims[i], x),
                  [&](Scalars line) { return rolled(line, shifts[i]); });
  }
  return x;
}

Array repeat(const Call& call) {
  Array x = call.input();
  Shape shape = call.integers("repeats");
  require(std::ssize(shape) >= x.rank(), "repeat.rank", "{} has more axes than {}", x.type(),
          shape_text(shape));
  x.shape.insert(x.shape.begin(), shape.size() - x.shape.size(), 1);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    require(shape[axis] >= 0 && shape[axis] <= INT32_MAX, "repeat.count",
            "an axis cannot be repeated {} times", shape[axis]);
    shape[axis] *= x.shape[axis];
  }
  return tabulate(x, shape, [&](Index at) {
    for (std::size_t axis = 0; axis < at.size(); ++axis) at[axis] %= x.shape[axis];
    return x(at);
  });
}

std::vector<Array> parts_of(const Call& call) {
  std::vector<Array> parts = call.arrays("tensors");
  require(!parts.empty(), "cat.empty", "it needs a tensor");
  DType dtype = parts.front().dtype;
  for (const Array& part : parts) dtype = joint_dtype(*part.tape, dtype, part.dtype);
  for (Array& part : parts) part = cast(part, dtype);
  return parts;
}

Array joined(const std::vector<Array>& parts, std::int64_t axis) {
  Shape shape = parts.front().shape;
  shape[axis] = 0;
  for (const Array& part : parts) {
    Shape others = part.shape;
    if (others.size() == shape.size()) others[axis] = shape[axis];
    require(others == shape, "cat.shape", "{} and {} differ outside axis {}", parts.front().type(),
            part.type(), axis);
    shape[axis] += part.shape[axis];
  }
  return tabulate(parts.front(), shape, [&](Index at) {
    auto part = parts.begin();
    for (; at[axis] >= part->shape[axis]; ++part) at[axis] -= part->shape[axis];
    return (*part)(at);
  });
}

/// A part of shape [0] is skipped, whatever the others' shape.
Array cat(const Call& call) {
  std::vector<Array> parts = parts_of(call);
  Array first = parts.front();
  std::erase_if(parts, [](const Array& part) { return part.shape == Shape{0}; });
  if (!parts.empty()) return joined(parts, real_axis_of(call.integer("dim"), parts.front()));
  if (call.integer("dim") != 0 && call.integer("dim") != -1)
    throw NotModelled("a dim among parts that are all skipped");
  return first;
}

Array stack(const Call& call) {
  std::vector<Array> parts = parts_of(call);
  const Array first = parts.front();
  const std::int64_t axis = axis_of(call.integer("dim"), first.rank() + 1);
  for (Array& part : parts) {
    require(part.shape == first.shape, "cat.shape", "{} and {} differ in shape", first.type(),
            part.type());
    part = unsqueezed(part, axis);
  }
  return joined(parts, axis);
}

/// Keeps the elements whose column - row is at most, or at least, `diagonal`.
template <class Keeps>
Array triangle(const Call& call) {
  const Array x = call.input();
  require(x.rank() >= 2, "triangle.rank", "{} is no matrix", x.type());
  const std::int64_t diagonal = call.integer("diagonal");
  const Scalar zero = x.constant(0);
  return tabulate(x, x.shape, [&](const Index& at) {
    return Keeps{}(at.back() - at.end()[-2], diagonal) ? x(at) : zero;
  });
}

/// y[c, h·r + i, w·r + j] = x[(c·r + i)·r + j, h, w]
Array pixel_shuffle(const Call& call) {
  const Array x = call.input();
  const std::int64_t r = call.integer("upscale_factor");
  if (r > (1 << 12)) throw NotModelled("a vast factor");
  require(x.rank() >= 3 && r > 0 && x.shape.end()[-3] % (r * r) == 0, "pixel_shuffle.channels",
          "the channels of {} make no squares of side {}", x.type(), r);
  Shape shape = x.shape;
  shape.end()[-3] /= r * r;
  shape.end()[-2] *= r;
  shape.end()[-1] *= r;
  return tabulate(x, shape, [&](Index at) {
    at.end()[-3] = (at.end()[-3] * r + at.end()[-2] % r) * r + at.back() % r;
    at.end()[-2] /= r;
    at.end()[-1] /= r;
    return x(at);
  });
}

}  // namespace

std::vector<Definition> rearranging_operators() {
  return {{"flip", flip},
          {"roll", roll},
          {"pixel_shuffle", pixel_shuffle},
          {"repeat", repeat},
          {"cat", cat},
          {"stack", stack},
          {"tril", triangle<std::less_equal<>>},
          {"triu", triangle<std::greater_equal<>>}};
}

}  // namespace assay::reference
