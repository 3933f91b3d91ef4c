#include "assay/engine/tensor/literals.hpp"

#include <algorithm>

#include "assay/engine/tensor/error.hpp"

namespace assay::engine {
namespace {

/// The distance from the first element to just past the last, or -1 if there is no such span.
std::int64_t span_of(const Shape& shape, const Shape& strides) {
  if (shape.size() != strides.size()) return -1;
  if (std::ranges::count(shape, 0) > 0) return 0;
  std::int64_t span = 1;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    std::int64_t reach = 0;
    if (shape[axis] < 0 || strides[axis] < 0 ||
        __builtin_mul_overflow(shape[axis] - 1, strides[axis], &reach) ||
        __builtin_add_overflow(span, reach, &span)) {
      return -1;
    }
  }
  return span;
}

}  // namespace

Tensor from_literal(const Literal& literal) {
  const auto& [dtype, shape, layout, storage] = literal;
  const std::int64_t width = byte_size(dtype);
  const std::int64_t span = span_of(shape, layout.strides);
  const std::int64_t offset = span > 0 ? layout.offset : 0;
  if (span < 0 || offset < 0 || span > std::ssize(storage) / width - offset) {
    throw Error("the layout of " + type_text(dtype, shape) + " does not fit its storage");
  }
  const Tensor flat = Tensor::written(dtype, {span}, [&](std::byte* target) {
    std::copy_n(literal.storage.begin() + offset * width, span * width, target);
  });
  return flat.strided(shape, layout.strides);
}

Literal to_literal(const Tensor& x) {
  const std::int64_t bytes = span_of(x.shape(), x.strides()) * byte_size(x.dtype());
  return {x.dtype(), x.shape(), {x.strides()}, {x.data(), x.data() + bytes}};
}

}  // namespace assay::engine
