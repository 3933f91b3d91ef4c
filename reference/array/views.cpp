#include "assay/reference/array/views.hpp"

namespace assay::reference {

Array sliced(const Array& x, std::int64_t axis, std::int64_t start, std::int64_t count,
             std::int64_t step) {
  Shape shape = x.shape;
  shape[axis] = count;
  return tabulate(x, shape, [&](Index at) {
    at[axis] = start + at[axis] * step;
    return x(at);
  });
}

Array selected(const Array& x, std::int64_t axis, std::int64_t position) {
  Array slice = sliced(x, axis, position_in(position, x.shape[axis], Negatives::wrap), 1);
  slice.shape.erase(slice.shape.begin() + axis);
  return slice;
}

Array unsqueezed(Array x, std::int64_t axis) {
  x.shape.insert(x.shape.begin() + axis, 1);
  return x;
}

std::int64_t real_axis_of(std::int64_t dim, const Array& x) {
  require(x.rank() > 0, "dim.range", "{} has no axis", x.type());
  return axis_of(dim, x.rank());
}

}  // namespace assay::reference
