#include "assay/reference/array/axes.hpp"

#include "assay/reference/scalar/arithmetic.hpp"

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

Array reduce(const Array& x, const Reduction& reduction, DType dtype,
             const std::function<Scalar(Scalars)>& f) {
  Shape kept = x.shape;
  Shape taken = x.shape;
  Shape dropped;
  for (std::int64_t axis = 0; axis < x.rank(); ++axis) {
    (reduction.axes[axis] ? kept : taken)[axis] = 1;
    if (!reduction.axes[axis]) dropped.push_back(x.shape[axis]);
  }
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
  if (!reduction.keepdim) result.shape = dropped;
  return result;
}

Array map_lines(const Array& x, std::int64_t axis, std::int64_t length,
                const std::function<std::vector<Scalar>(Scalars)>& f) {
  if (x.rank() == 0) return {x.tape, x.dtype, {}, f(x.elements)};
  Shape shape = x.shape;
  shape[axis] = length;
  Shape starts = x.shape;
  starts[axis] = 1;
  Array result = tabulate(x, shape, [](const Index&) { return Scalar(); });
  if (result.elements.empty()) return result;
  for_each_index(starts, [&](Index at) {
    std::vector<Scalar> line;
    for (at[axis] = 0; at[axis] < x.shape[axis]; ++at[axis]) line.push_back(x(at));
    const std::vector<Scalar> mapped = f(line);
    for (at[axis] = 0; at[axis] < length; ++at[axis]) result(at) = mapped[at[axis]];
  });
  return result;
}

Scalar total(const Array& like, Scalars terms) {
  return terms.empty() ? like.constant(0) : sum(terms);
}

}  // namespace assay::reference
