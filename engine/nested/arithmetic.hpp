#pragma once

// Nested values as vectors. Two operands must have one full kind. All of it is differentiable.

#include "assay/engine/nested/nested.hpp"

namespace assay::engine {

/// Leaf by leaf. They refuse `bool`.
Nested operator+(const Nested& a, const Nested& b);
Nested operator-(const Nested& a, const Nested& b);
Nested operator*(const Nested& a, const Nested& b);
/// Scales the floating and complex leaves, and keeps the others.
Nested operator*(double factor, const Nested& value);

// These give an f64 of rank 0. They cover the floating and complex leaves, and a complex number
// counts as two reals.

Tensor nested_sum(const Nested& value);
Tensor nested_dot(const Nested& a, const Nested& b);

}  // namespace assay::engine
