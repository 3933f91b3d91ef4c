#pragma once

#include "assay/engine/tensor/tensor.hpp"

namespace assay::engine {

/// Multiplies the last two axes and broadcasts the others. A vector is a row on the left and a
/// column on the right. The dtypes must be equal.
Tensor matmul(const Tensor& a, const Tensor& b);
/// Of two equally long batches of matrices.
Tensor bmm(const Tensor& a, const Tensor& b);
/// "ij,jk->ik" is `matmul`. The operands have one dtype, and are contracted from the left.
Tensor einsum(std::string_view equation, const std::vector<Tensor>& operands);
/// Of two vectors of one dtype. It conjugates neither.
Tensor dot(const Tensor& a, const Tensor& b);
/// Of two vectors, which promote.
Tensor outer(const Tensor& a, const Tensor& b);
/// The sum of a matrix's diagonal. Integers give i64.
Tensor trace(const Tensor& x);

// beta · x + alpha · (a times b), in one dtype. `x` broadcasts to the product, and is ignored, even
// if it holds NaN, when beta is 0.

/// Of two matrices.
Tensor addmm(const Tensor& x, const Tensor& a, const Tensor& b,
             const Number& beta = std::int64_t{1}, const Number& alpha = std::int64_t{1});
/// Of a matrix and a vector.
Tensor addmv(const Tensor& x, const Tensor& a, const Tensor& b,
             const Number& beta = std::int64_t{1}, const Number& alpha = std::int64_t{1});
/// Of two equally long batches of matrices.
Tensor baddbmm(const Tensor& x, const Tensor& a, const Tensor& b,
               const Number& beta = std::int64_t{1}, const Number& alpha = std::int64_t{1});

}  // namespace assay::engine
