// Tensors joined along an axis.

#include <algorithm>

#include "assay/engine/autograd/rules.hpp"
#include "assay/engine/ops/casts.hpp"
#include "assay/engine/ops/shape/windows.hpp"
#include "assay/engine/tensor/reader.hpp"

namespace assay::engine {
namespace {

/// Part i lies from bounds[i] to bounds[i + 1] along `axis`.
Rule joining_rule(std::size_t axis, Shape bounds) {
  const auto shared = std::make_shared<const Shape>(std::move(bounds));
  return {.reverse =
              [=](const Saved&, std::size_t i, const Tensor& g) {
                return sliced(g, axis, shared->at(i), shared->at(i + 1) - shared->at(i));
              },
          .forward =
              [=](const Saved&, std::size_t i, const Tensor& t) {
                Shape widths(2 * (t.rank() - 1 - axis), 0);
                widths.insert(widths.end(), {shared->at(i), shared->back() - shared->at(i + 1)});
                return pad(t, widths);
              },
          .saves = Saves::nothing};
}

/// The parts have one dtype, and each is read as one run for each position before `axis`.
Tensor joined(const std::vector<Tensor>& parts, std::size_t axis, const Shape& shape) {
  const DType dtype = parts.front().dtype();
  return Tensor::written(dtype, shape, [&](std::byte* target) {
    if (element_count(shape) == 0) return;
    const std::int64_t rows =
        element_count({shape.begin(), shape.begin() + static_cast<std::ptrdiff_t>(axis)});
    const std::int64_t row_bytes = element_count(shape) / rows * byte_size(dtype);
    for (const Tensor& part : parts) {
      const std::int64_t length = part.size() / rows;
      Reader reader(part, dtype);
      for (std::int64_t row = 0; row < rows; ++row) {
        reader.read_into(target + row * row_bytes, length);
      }
      target += length * byte_size(dtype);
    }
  });
}

Tensor concatenated(const Call& call, std::vector<Tensor> parts, std::int64_t dim) {
  const DType dtype = result_type(call.operands);
  const Tensor fallback = parts.front();
  std::erase_if(parts, [](const Tensor& part) { return part.rank() == 1 && part.size() == 0; });
  if (parts.empty()) return to(fallback, dtype);
  Shape shape = parts.front().shape(), bounds{0};
  const std::size_t axis = axis_of(call, dim, shape.size());
  for (Tensor& part : parts) {
    call.require(part.rank() == shape.size(), "the ranks differ");
    shape[axis] = part.shape()[axis];
    call.require(part.shape() == shape, "the sizes differ along an axis other than dim");
    call.require(!__builtin_add_overflow(bounds.back(), shape[axis], &shape[axis]),
                 "a size overflows");
    bounds.push_back(shape[axis]);
    part = to(part, dtype);
  }
  const Tensor y = joined(parts, axis, shape);
  return record(y, std::move(parts), joining_rule(axis, std::move(bounds)));
}

}  // namespace

Tensor cat(const std::vector<Tensor>& tensors, std::int64_t dim) {
  const Call call{"cat", {tensors.begin(), tensors.end()}};
  call.require(!tensors.empty(), "it needs a tensor");
  call.require(std::ranges::count(tensors, 0U, &Tensor::rank) == 0, "rank 0 has no axis");
  return concatenated(call, tensors, dim);
}

Tensor stack(const std::vector<Tensor>& tensors, std::int64_t dim) {
  const Call call{"stack", {tensors.begin(), tensors.end()}};
  call.require(!tensors.empty(), "it needs a tensor");
  const auto axis = static_cast<std::int64_t>(axis_of(call, dim, tensors.front().rank() + 1));
  std::vector<Tensor> parts;
  for (const Tensor& tensor : tensors) {
    call.require(tensor.shape() == tensors.front().shape(), "the shapes differ");
    parts.push_back(unsqueeze(tensor, axis));
  }
  return concatenated(call, std::move(parts), axis);
}

}  // namespace assay::engine
