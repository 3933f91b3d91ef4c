#pragma once

// Nested values made from their elements, and read by index. Derivatives pass through all of it.

#include "assay/engine/nested/nested.hpp"

namespace assay::engine {

/// `x` must have rank 0.
Nested scalar_leaf(const Tensor& x);
/// The value `u`.
Nested unit_leaf();
Nested ranked_leaf(const Tensor& x);
Nested shaped_leaf(const Tensor& x);
/// `is_fixed` has an entry for each axis.
Nested mixed_leaf(const Tensor& x, const std::vector<bool>& is_fixed);

/// The array of a full kind with these elements, in row-major order. There may be none.
Nested array_of(const Kind& kind, const std::vector<Nested>& elements);
/// An array of rank 1. It needs an element to take the kind from.
Nested array_of(Flavour flavour, const std::vector<Nested>& elements);

/// A view of one element of the outer layer. A negative index counts from the end.
Nested element_at(const Nested& array, const Shape& indices);

}  // namespace assay::engine
