#include "assay/reference/array/axes.hpp"

#include <utility>

#include "assay/reference/allowances/hooks.hpp"
#include "assay/reference/scalar/arithmetic.hpp"
#include "assay/reference/scalar/prefixes.hpp"

namespace assay::reference {

Reduction Reduction::over(const Array& x, const Shape& dims, bool keepdim) {
  std::vector<bool> axes(std::max<std::int64_t>(x.rank(), 1), dims.empty());
  for (const std::int64_t dim : dims) {
    const std::int64_t axis = axis_of(dim, x.rank());
    require(!axes[axis], "dim.repeated", "dim {} is given twice", axis);
    axes[axis] = true;
  }
  return {axes, keepdim};
}

Shape Reduction::shape_from(const Shape& input) const {
  Shape shape;
  for (std::size_t axis = 0; axis < input.size(); ++axis) {
    if (!axes[axis] || keepdim) shape.push_back(axes[axis] ? 1 : input[axis]);
  }
  return shape;
}

Array reduce(const Array& x, const Reduction& reduction, DType dtype,
             const std::function<Scalar(Scalars)>& f) {
  Shape kept = x.shape;
  Shape taken = x.shape;
  for (std::int64_t axis = 0; axis < x.rank(); ++axis)
    (reduction.axes[axis] ? kept : taken)[axis] = 1;
  Array result = tabulate(x, kept, [&](const Index& outer) {
    std::vector<Scalar> group;
    Index at = outer;
    for_each_index(taken, [&](const Index& inner) {
      for (std::int64_t axis = 0; axis < x.rank(); ++axis) at[axis] = outer[axis] + inner[axis];
      group.push_back(x(at));
    });
    return f(group);
  });
  result.dtype = dtype;
  result.shape = reduction.shape_from(x.shape);
  return result;
}

std::vector<Line> lines_of(const Array& x, std::int64_t axis) {
  std::vector<Line> lines;
  reduce(x, Reduction::over(x, {axis}, true), x.dtype, [&](Scalars line) {
    lines.emplace_back(line.begin(), line.end());
    return Scalar();
  });
  return lines;
}

Array from_lines(const Array& like, std::int64_t axis, std::int64_t length,
                 const std::vector<Line>& lines) {
  if (like.rank() == 0) return {like.tape, like.dtype, {}, lines.front()};
  Array starts{.shape = like.shape};
  starts.shape[axis] = 1;
  Shape shape = like.shape;
  shape[axis] = length;
  return tabulate(like, shape, [&](Index at) {
    const std::int64_t along = std::exchange(at[axis], 0);
    return lines[starts.position(at)][along];
  });
}

Array map_lines(const Array& x, std::int64_t axis, const std::function<Line(Scalars)>& f) {
  if (x.elements.empty()) return x;
  std::vector<Line> lines = lines_of(x, axis);
  for (Line& line : lines) line = f(line);
  return from_lines(x, axis, length_of(x, axis), lines);
}

void require_elements(const Array& x, const Reduction& reduction) {
  for (std::int64_t axis = 0; axis < x.rank(); ++axis) {
    require(!reduction.axes[axis] || x.shape[axis] > 0, "reduction.empty", "axis {} of {} is empty",
            axis, x.type());
  }
}

Scalar product(const Array& like, Scalars factors) {
  return factors.empty() ? like.constant(1) : running_products(factors).back();
}

Scalar total(const Array& like, Scalars terms) {
  return terms.empty() ? like.constant(0) : sum(terms);
}

Scalar average(const Array& like, Scalars terms, std::int64_t count) {
  return allow::dividing_first(total(like, terms), terms, count) / Real::integer(count);
}

}  // namespace assay::reference
