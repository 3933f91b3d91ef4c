#include "assay/reference/array/array.hpp"

#include <algorithm>

namespace assay::reference {
namespace {

/// A scalar takes some 200 bytes, so this keeps one array within a few gigabytes.
constexpr Width most_elements = 1 << 24;

}  // namespace

std::size_t Array::position(const Index& at) const {
  std::int64_t flat = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) flat = flat * shape[axis] + at[axis];
  return flat;
}

void for_each_index(const Shape& shape, const std::function<void(const Index&)>& visit) {
  Width count = 1;
  for (const std::int64_t size : shape) {
    require(size >= 0, "size.negative", "a size is {}", size);
    count *= std::max<std::int64_t>(size, 1);
  }
  if (count > most_elements) {
    throw Invalid("limit.elements",
                  fmt::format("shape {} is past the reference's limit of {} elements",
                              shape_text(shape), static_cast<std::int64_t>(most_elements)));
  }
  Index at(shape.size(), 0);
  for (std::int64_t left = element_count(shape); left > 0; --left) {
    visit(at);
    for (std::size_t axis = shape.size(); axis-- > 0;) {
      if (++at[axis] < shape[axis]) break;
      at[axis] = 0;
    }
  }
}

Array tabulate(const Array& like, const Shape& shape,
               const std::function<Scalar(const Index&)>& element) {
  Array result{like.tape, like.dtype, shape};
  for_each_index(shape, [&](const Index& at) { result.elements.push_back(element(at)); });
  return result;
}

Array map(const Array& x, DType dtype, const std::function<Scalar(Scalar)>& f) {
  Array result{x.tape, dtype, x.shape};
  result.elements.reserve(x.elements.size());
  for (const Scalar element : x.elements) result.elements.push_back(f(element));
  return result;
}

Array map(const Array& x, const std::function<Scalar(Scalar)>& f) { return map(x, x.dtype, f); }

std::int64_t axis_of(std::int64_t dim, std::int64_t rank) {
  const std::int64_t axes = std::max<std::int64_t>(rank, 1);
  require(dim >= -axes && dim < axes, "dim.range", "dim {} is out of range for rank {}", dim, rank);
  return dim < 0 ? dim + axes : dim;
}

std::int64_t position_in(std::int64_t index, std::int64_t size, Negatives negatives) {
  require(index < size && index >= (negatives == Negatives::wrap ? -size : 0), "index.range",
          "index {} is out of range for size {}", index, size);
  return index < 0 ? index + size : index;
}

}  // namespace assay::reference
