#pragma once

#include <vector>

#include "assay/engine/tensor/error.hpp"

namespace assay::engine {

Shape dense_strides(const Shape& shape);

/// Elements at equal distances in storage.
struct Run {
  std::int64_t size;
  std::int64_t stride;
};

/// The axes from the innermost out, merged wherever one continues another. Never empty.
std::vector<Run> runs_of(const Tensor& x);

/// Where the element with this row-major number lies, for runs from the innermost out.
std::int64_t offset_of(std::int64_t element, std::span<const Run> runs);

Shape broadcast_shapes(CallView call, const Shape& a, const Shape& b);
/// An untraced view of `x`, which must broadcast to `shape`.
Tensor broadcast_view(const Tensor& x, const Shape& shape);

/// The axis that `dim` names, from the end if it is negative. Rank 0 accepts 0 and -1.
std::size_t axis_of(const Call& call, std::int64_t dim, std::size_t rank);

/// For each axis, whether it is among those meant.
using AxisSet = std::vector<bool>;

/// An empty list means every axis.
AxisSet axes_of(const Call& call, const Shape& dims, std::size_t rank);

}  // namespace assay::engine
