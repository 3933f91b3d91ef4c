#include "assay/engine/tensor/geometry.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace assay::engine {

Shape dense_strides(const Shape& shape) {
  Shape strides(shape.size());
  std::int64_t stride = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = stride;
    if (shape[axis] > 0) stride *= shape[axis];
  }
  return strides;
}

std::vector<Run> runs_of(const Tensor& x) {
  std::vector<Run> runs;
  for (std::size_t axis = x.rank(); axis-- > 0;) {
    const Run run{x.shape()[axis], x.strides()[axis]};
    if (run.size == 1) continue;
    if (!runs.empty() && run.stride == runs.back().size * runs.back().stride) {
      runs.back().size *= run.size;
    } else {
      runs.push_back(run);
    }
  }
  if (runs.empty()) runs.push_back({1, 1});
  return runs;
}

std::int64_t offset_of(std::int64_t element, std::span<const Run> runs) {
  std::int64_t offset = 0;
  for (const Run& run : runs) {
    offset += element % run.size * run.stride;
    element /= run.size;
  }
  return offset;
}

Shape broadcast_shapes(CallView call, const Shape& a, const Shape& b) {
  const Shape& shorter = a.size() < b.size() ? a : b;
  Shape common = a.size() < b.size() ? b : a;
  auto size = common.rbegin();
  for (auto other = shorter.rbegin(); other != shorter.rend(); ++other, ++size) {
    if (*size == 1) *size = *other;
    call.require(*other == 1 || *other == *size, "the shapes do not broadcast");
  }
  return common;
}

Tensor broadcast_view(const Tensor& x, const Shape& shape) {
  if (x.shape() == shape) return x.detached();
  Shape strides(shape.size(), 0);
  const std::size_t added = shape.size() - x.rank();
  for (std::size_t axis = 0; axis < x.rank(); ++axis) {
    if (x.shape()[axis] == shape[added + axis]) strides[added + axis] = x.strides()[axis];
  }
  return x.strided(shape, std::move(strides));
}

std::size_t axis_of(const Call& call, std::int64_t dim, std::size_t rank) {
  const auto count = static_cast<std::int64_t>(std::max<std::size_t>(rank, 1));
  if (dim < -count || dim >= count) {
    call.refuse(fmt::format("dim {} is not in [{}, {}]", dim, -count, count - 1));
  }
  return dim < 0 ? dim + count : dim;
}

AxisSet axes_of(const Call& call, const Shape& dims, std::size_t rank) {
  AxisSet axes(std::max<std::size_t>(rank, 1), dims.empty());
  for (const std::int64_t dim : dims) {
    const std::size_t axis = axis_of(call, dim, rank);
    if (axes[axis]) call.refuse(fmt::format("dim {} is repeated", axis));
    axes[axis] = true;
  }
  axes.resize(rank);
  return axes;
}

}  // namespace assay::engine
