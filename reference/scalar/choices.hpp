#pragma once

// Values that no one ball describes, but that are not free either.

#include "assay/reference/scalar/tape.hpp"

namespace assay::reference {

/// Any one of `branches`, which share a dtype. Later formulas see it as unknown. In a derivative
/// they see a ball around all branches, with anything from none to all of each one's derivative.
Scalar one_of(const std::vector<Scalar>& branches);

/// Any number from `low` to `high`, as a branch.
Scalar between(Scalar like, Width low, Width high);

/// An infinity or NaN, in one part at least. Its derivatives are unknown.
Scalar not_finite(DType dtype, std::span<const Scalar> sources);

/// Whether `x` is certainly one. Then so is a sum or a product with it, unless a compiler folds it.
bool is_special(Scalar x);

}  // namespace assay::reference
