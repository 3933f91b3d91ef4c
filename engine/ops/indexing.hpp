#pragma once

// Reading and writing by position. Every write goes to a copy. Where a position is written twice
// without accumulating, the last value stays, and it alone has a derivative.

#include <vector>

#include "assay/engine/tensor/index.hpp"
#include "assay/engine/tensor/operand.hpp"

namespace assay::engine {

/// x[index]. It is a view unless the index has a mask, a boolean or a tensor of positions.
Tensor subscript(const Tensor& x, const Index& index);
/// `x` after x[index] = value. A tensor value must have the dtype of `x`, and a number is cast.
Tensor assign(const Tensor& x, const Index& index, const Operand& value);
Tensor index_put(const Tensor& x, const std::vector<Tensor>& indices, const Tensor& values,
                 bool accumulate = false);

// These pick whole slices along `dim`. Only `index_fill` takes negative positions.
Tensor index_select(const Tensor& x, std::int64_t dim, const Tensor& index);
Tensor index_add(const Tensor& x, std::int64_t dim, const Tensor& index, const Tensor& source,
                 const Number& alpha = std::int64_t{1});
Tensor index_fill(const Tensor& x, std::int64_t dim, const Tensor& index, const Operand& value);

enum class Reduce { sum, prod, mean, amax, amin };

// For dim 0, these pair element (i, j) of `index` with x[index[i, j], j].
Tensor gather(const Tensor& x, std::int64_t dim, const Tensor& index);
Tensor scatter(const Tensor& x, std::int64_t dim, const Tensor& index, const Operand& src);
Tensor scatter_add(const Tensor& x, std::int64_t dim, const Tensor& index, const Tensor& src);
/// A mean of integers rounds down. Tied extremes share the derivative evenly.
Tensor scatter_reduce(const Tensor& x, std::int64_t dim, const Tensor& index, const Tensor& src,
                      Reduce reduce, bool include_self = true);

}  // namespace assay::engine
