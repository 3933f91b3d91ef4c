#pragma once

// The reads and writes that every indexing operator comes down to, with their derivatives.

#include <vector>

#include "assay/engine/tensor/error.hpp"

namespace assay::engine {

/// An arrangement of some of a tensor's elements, with repeats allowed.
struct Places {
  Shape shape;
  /// For each axis of the tensor, valid i64 positions along it that broadcast to `shape`.
  std::vector<Tensor> coordinates;

  /// The corner of a tensor that has this shape.
  static Places corner(const Shape& shape);
  /// Elements of a vector.
  static Places listed(const Tensor& positions) { return {positions.shape(), {positions}}; }
  /// Makes `axis` of a corner run through the vector `positions`.
  void redirect(std::size_t axis, const Tensor& positions);

  bool is_empty() const;
};

/// 0, 1, 2, ... in row-major order.
Tensor numbered(const Shape& shape);

enum class Negatives { refused, wrapped };

/// `index` as positions in [0, size), or the call's refusal.
Tensor checked_positions(const Call& call, const Tensor& index, std::int64_t size,
                         Negatives negatives);
void require_positions_dtype(const Call& call, const Tensor& index);

/// The dtype in which accumulating writes work: f64 or c128, or the exact dtype itself.
DType accumulating_dtype(DType dtype);

Tensor read_at(const Tensor& x, const Places& places);

// These give a changed copy of `x`. `values` broadcast to the shape of the places.

/// `values` are cast to the dtype of `x`.
Tensor write_at(const Tensor& x, const Places& places, const Operand& values);
/// Rounds once, at the end.
Tensor add_at(const Tensor& x, const Places& places, const Operand& values);

enum class Extreme { largest, smallest };

/// The extreme of each element and the values aimed at it, untraced. NaN propagates.
Tensor extreme_at(const Tensor& x, const Places& places, const Tensor& values, Extreme extreme);

}  // namespace assay::engine
