#pragma once

#include <vector>

#include "assay/core/literal.hpp"

namespace assay::properties {

/// A layout apart from its sizes, so that it can be drawn for any shape and kept while one shrinks.
struct Arrangement {
  /// The stride is `step` times the room that the inner axes take, plus `padding`.
  struct Axis {
    std::size_t axis;
    std::int64_t step = 1;
    std::int64_t padding = 0;
  };
  /// From the innermost outwards.
  std::vector<Axis> axes;
  std::int64_t offset = 0;

  static Arrangement dense(std::size_t rank);
  static Arrangement of(const Literal& literal);

  Layout layout(const Shape& shape) const;
  Arrangement without(std::size_t axis) const;
};

}  // namespace assay::properties
