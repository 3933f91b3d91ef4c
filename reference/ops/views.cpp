// The operators that libraries give as views.

#include <algorithm>

#include "assay/reference/array/axes.hpp"
#include "assay/reference/array/broadcast.hpp"
#include "assay/reference/array/views.hpp"
#include "assay/reference/ops/families.hpp"

namespace assay::reference {
namespace {

Array reshape(const Call& call) {
  Array x = call.input();
  Shape shape = call.integers("shape");
  const Width count = static_cast<Width>(x.elements.size());
  const std::string cause = fmt::format("{} cannot take the shape {}", x.type(), shape_text(shape));
  Width given = 1;
  for (const std::int64_t size : shape) {
    require(size >= -1, "reshape.size", "{}", cause);
    if (size != -1) given *= size;
  }
  const auto open = std::ranges::count(shape, -1);
  const bool fits =
      open == 0 ? given == count : open == 1 && given > 0 && std::fmod(count, given) == 0;
  require(fits, "reshape.count", "{}", cause);
  if (open == 1) *std::ranges::find(shape, -1) = static_cast<std::int64_t>(count / given);
  x.shape = shape;
  return x;
}

Array transpose(const Call& call) {
  Array x = call.input();
  const std::int64_t a = axis_of(call.integer("dim0"), x.rank());
  const std::int64_t b = axis_of(call.integer("dim1"), x.rank());
  if (a == b) return x;
  Shape shape = x.shape;
  std::swap(shape[a], shape[b]);
  return tabulate(x, shape, [&](Index at) {
    std::swap(at[a], at[b]);
    return x(at);
  });
}

Array expand(const Call& call) {
  const Array x = call.input();
  Shape shape = call.integers("size");
  const std::int64_t added = std::ssize(shape) - x.rank();
  require(added >= 0, "expand.rank", "{} has more axes than {}", x.type(), shape_text(shape));
  for (std::int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    if (shape[axis] == -1 && axis >= added) shape[axis] = x.shape[axis - added];
    require(shape[axis] >= 0, "expand.size", "axis {} cannot have size {}", axis, shape[axis]);
  }
  return broadcast_to(x, shape);
}

Array permute(const Call& call) {
  const Array x = call.input();
  Shape axes = call.integers("dims");
  require(std::ssize(axes) == x.rank(), "permute.rank", "{} does not order the axes of {}",
          shape_text(axes), x.type());
  Reduction::over(x, axes, false);  // Refuses an axis that is named twice.
  Shape shape;
  for (std::int64_t& axis : axes) shape.push_back(x.shape[axis = axis_of(axis, x.rank())]);
  return tabulate(x, shape, [&](const Index& at) {
    Index from(at.size());
    for (std::size_t i = 0; i < at.size(); ++i) from[axes[i]] = at[i];
    return x(from);
  });
}

Array squeeze(const Call& call) {
  Array x = call.input();
  if (call.has("dim") && call.integers("dim").empty()) return x;
  Reduction dropped = Reduction::over(x, call.integers("dim"), false);
  for (std::int64_t axis = 0; axis < x.rank(); ++axis)
    dropped.axes[axis] = dropped.axes[axis] && x.shape[axis] == 1;
  x.shape = dropped.shape_from(x.shape);
  return x;
}

Array unsqueeze(const Call& call) {
  return unsqueezed(call.input(), axis_of(call.integer("dim"), call.input().rank() + 1));
}

Array flatten(const Call& call) {
  Array x = at_least_1d(call.input());
  const std::int64_t first = axis_of(call.integer("start_dim"), x.rank()),
                     last = axis_of(call.integer("end_dim"), x.rank());
  require(first <= last, "flatten.order", "start_dim {} comes after end_dim {}", first, last);
  x.shape[first] = element_count({x.shape.begin() + first, x.shape.begin() + last + 1});
  x.shape.erase(x.shape.begin() + first + 1, x.shape.begin() + last + 1);
  return x;
}

Array narrow(const Call& call) {
  const Array x = call.input();
  const std::int64_t axis = real_axis_of(call.integer("dim"), x), size = x.shape[axis];
  const std::int64_t given = call.integer("start"), length = call.integer("length");
  const std::int64_t start = given == size ? size : position_in(given, size, Negatives::wrap);
  require(length >= 0 && length <= size - start, "narrow.length",
          "{} elements from {} on do not fit in {}", length, start, size);
  return sliced(x, axis, start, length);
}

Array select(const Call& call) {
  return selected(call.input(), real_axis_of(call.integer("dim"), call.input()),
                  call.integer("index"));
}

/// y[..., k] = x at (k, k + offset) of the two axes, which give way to a last one.
Array diagonal(const Call& call) {
  const Array x = call.input();
  const std::int64_t a = axis_of(call.integer("dim1"), x.rank()),
                     b = axis_of(call.integer("dim2"), x.rank());
  require(a != b, "dim.repeated", "dim {} is given twice", a);
  const std::int64_t offset = std::clamp(call.integer("offset"), -x.shape[a], x.shape[b]);
  const std::int64_t row = std::max<std::int64_t>(-offset, 0),
                     column = std::max<std::int64_t>(offset, 0);
  Shape shape = Reduction::over(x, {a, b}, false).shape_from(x.shape);
  shape.push_back(std::min(x.shape[a] - row, x.shape[b] - column));
  return tabulate(x, shape, [&](const Index& at) {
    Index from;
    auto other = at.begin();
    for (std::int64_t axis = 0; axis < x.rank(); ++axis)
      from.push_back(axis == a ? row + at.back() : axis == b ? column + at.back() : *other++);
    return x(from);
  });
}

/// y[..., i, ..., k] = x[..., i·step + k, ...]
Array unfold(const Call& call) {
  const Array x = call.input();
  const std::int64_t axis = axis_of(call.integer("dimension"), x.rank()),
                     size = call.integer("size"), step = call.integer("step");
  require(size >= 0 && size <= length_of(x, axis) && step > 0, "unfold.window",
          "{} has no windows of size {} and step {}", x.type(), size, step);
  if (x.rank() == 0) return sliced(at_least_1d(x), 0, 0, size);
  Shape shape = x.shape;
  shape[axis] = (x.shape[axis] - size) / step + 1;
  shape.push_back(size);
  return tabulate(x, shape, [&](Index at) {
    at[axis] = at[axis] * step + at.back();
    at.pop_back();
    return x(at);
  });
}

Shape section_lengths(const Argument& given, std::int64_t size) {
  if (!given.is_integer()) return given.as_integers();
  const std::int64_t each = given.as_integer();
  require(each > 0 || (each == 0 && size == 0), "split.size", "pieces of {} do not make up {}",
          each, size);
  Shape lengths;
  for (; size > each; size -= each) lengths.push_back(each);
  lengths.push_back(size);
  return lengths;
}

Results split(const Call& call) {
  const Array x = call.array("tensor");
  const std::int64_t axis = real_axis_of(call.integer("dim"), x), size = x.shape[axis];
  const Shape lengths = section_lengths(call.step.argument("split_size_or_sections"), size);
  const std::string cause = fmt::format("sections {} do not make up {}", shape_text(lengths), size);
  std::vector<Array> pieces;
  std::int64_t start = 0;
  for (const std::int64_t length : lengths) {
    require(length >= 0 && length <= size - start, "split.size", "{}", cause);
    pieces.push_back(sliced(x, axis, start, length));
    start += length;
  }
  require(start == size, "split.size", "{}", cause);
  return pieces;
}

}  // namespace

std::vector<Definition> view_operators() {
  return {{"reshape", reshape},        {"permute", permute},     {"transpose", transpose},
          {"squeeze", squeeze},        {"unsqueeze", unsqueeze}, {"expand", expand},
          {"flatten", flatten},        {"narrow", narrow},       {"select", select},
          {"diagonal", diagonal},      {"unfold", unfold},       {"split", split},
          {"contiguous", &Call::input}};
}

}  // namespace assay::reference
