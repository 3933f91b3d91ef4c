#pragma once

// Each takes batches of matrices in f64 or c128, with equal batch axes, and records nothing.

#include "assay/engine/tensor/error.hpp"

namespace assay::engine {

enum class Structure { general, lower, upper };

Tensor determinants(const Tensor& a);
/// It refuses a general matrix that is singular.
Tensor solutions(const Call& call, const Tensor& a, const Tensor& b, Structure structure);
/// From the lower triangle. It refuses a matrix that is not positive definite.
Tensor cholesky_factors(const Call& call, const Tensor& a);

}  // namespace assay::engine
