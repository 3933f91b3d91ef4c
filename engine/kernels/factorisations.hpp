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

// Each of these gives its factors side by side, as one matrix.

/// [Q R], with Q square.
Tensor householder_factors(const Tensor& a);
/// [V λ], from the lower triangle.
Tensor eigen_factors(const Tensor& a);
/// [U V σ], of square matrices.
Tensor singular_factors(const Tensor& a);

/// The unscaled Fourier transform of the last axis, in c128.
Tensor spectra(const Tensor& x);

}  // namespace assay::engine
