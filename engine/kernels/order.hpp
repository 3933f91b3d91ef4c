#pragma once

// Positions along the last axis, in i64. NaN ranks above every number. No operand is complex or
// has rank 0.

#include "assay/engine/kernels/sorting.hpp"
#include "assay/engine/tensor/tensor.hpp"

namespace assay::engine {

/// The first `count` positions of each row in a stable sort.
Tensor sorted_positions(const Tensor& x, std::int64_t count, Direction direction);

// These three give one position for each row, which must not be empty: that of its first NaN, if
// any.

Tensor greatest_positions(const Tensor& x);
Tensor least_positions(const Tensor& x);
Tensor middle_positions(const Tensor& x);

/// For each element, the last position up to it that holds the greatest so far.
Tensor running_greatest_positions(const Tensor& x);

/// For each value, how many elements of its row of `sorted` rank below it, or with `after_equals`
/// not above it. One row may serve every value.
Tensor insertion_positions(const Tensor& sorted, const Tensor& values, bool after_equals);

}  // namespace assay::engine
