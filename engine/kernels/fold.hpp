#pragma once

// Reductions by an associative function. Only the engine's own sources can include this.

#include <algorithm>

#include "assay/engine/kernels/arrays.hpp"

namespace assay::engine {

/// A tensor seen as one row of `length` elements for each element of a reduction's result.
struct Rows {
  Rows(const Tensor& x, const AxisSet& reduced);

  /// In row-major order it yields one row after another.
  Tensor elements;
  /// The result's, with 1 for each reduced axis.
  Shape shape;
  std::int64_t length = 1;
};

/// Folds each row, from `identity`, with `step(total, block)`, and rounds once, to `result`.
template <ComputeType T, class Step>
Tensor fold(const Rows& rows, DType result, T identity, Step step) {
  Reader reader(rows.elements, dtype_of<T>);
  const Conversion store = conversion(dtype_of<T>, result);
  return Tensor::written(result, rows.shape, [&](std::byte* target) {
    for (std::int64_t row = element_count(rows.shape); row > 0; --row) {
      T total = identity;
      for (std::int64_t left = rows.length; left > 0; left -= block_size) {
        const std::int64_t count = std::min(left, block_size);
        total = step(total, Block<T>(reader.next_as<T>(count), count));
      }
      store(reinterpret_cast<const std::byte*>(&total), 1, 1, target);
      target += byte_size(result);
    }
  });
}

}  // namespace assay::engine
