#pragma once

// Reading and writing by position. Every write goes to a copy. Where a position is written twice
// without accumulating, the last value stays, and it alone has a derivative.

#include <vector>

#include <optional>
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

/// Whole slices along `dim` are replaced.
Tensor index_copy(const Tensor& x, std::int64_t dim, const Tensor& index, const Tensor& source);
/// `gather`, in which the other axes broadcast. Without `dim`, both are flattened.
Tensor take_along_dim(const Tensor& x, const Tensor& indices, std::optional<std::int64_t> dim = {});

// `x` with `src` in the place of a view.
Tensor slice_scatter(const Tensor& x, const Tensor& src, std::int64_t dim = 0,
                     std::optional<std::int64_t> start = {}, std::optional<std::int64_t> end = {},
                     std::int64_t step = 1);
Tensor select_scatter(const Tensor& x, const Tensor& src, std::int64_t dim, std::int64_t index);
Tensor diagonal_scatter(const Tensor& x, const Tensor& src, std::int64_t offset = 0,
                        std::int64_t dim1 = 0, std::int64_t dim2 = 1);
/// The true places of `mask` take the elements of `source`, both in row-major order.
Tensor masked_scatter(const Tensor& x, const Tensor& mask, const Tensor& source);

/// Each slice as often as its count says. One count may serve all.
Tensor repeat_interleave(const Tensor& x, const Operand& repeats,
                         std::optional<std::int64_t> dim = {});
/// One row for each element that is not zero, with its index.
Tensor nonzero(const Tensor& x);
/// With -1 classes, there is one more than the largest.
Tensor one_hot(const Tensor& x, std::int64_t classes = -1);

}  // namespace assay::engine
