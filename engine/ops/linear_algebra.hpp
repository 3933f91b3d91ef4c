#pragma once

// Of batches of square matrices, in f32, f64, c64 or c128.

#include "assay/engine/tensor/tensor.hpp"

namespace assay::engine {

/// Up to 8 rows its derivatives come from cofactors, and so hold at singular matrices.
Tensor det(const Tensor& a);
Tensor inv(const Tensor& a);
/// X with A·X = B, or without `left` X·A = B. `b` is a vector, or a batch of them, if it has one
/// axis or the shape of `a` without its last.
Tensor solve(const Tensor& a, const Tensor& b, bool left = true);
/// It reads one triangle of `a`, and with `unitriangular` takes the diagonal to be 1.
Tensor solve_triangular(const Tensor& a, const Tensor& b, bool upper, bool left = true,
                        bool unitriangular = false);
/// L with L·Lᴴ = A, or Lᴴ. It reads one triangle, and its derivatives take `a` to be Hermitian.
Tensor cholesky(const Tensor& a, bool upper = false);

}  // namespace assay::engine
