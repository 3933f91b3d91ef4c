#pragma once

#include <optional>
#include <vector>

#include "assay/engine/tensor/tensor.hpp"

namespace assay::engine {

// An empty `dims` means every axis, except to `any` and `all`. A `dtype` casts the input first.

/// Integers and booleans give i64, here and in `nansum` and `prod`.
Tensor sum(const Tensor& x, const Shape& dims = {}, bool keepdim = false,
           std::optional<DType> dtype = {});
Tensor mean(const Tensor& x, const Shape& dims = {}, bool keepdim = false,
            std::optional<DType> dtype = {});
/// These two leave out every NaN.
Tensor nansum(const Tensor& x, const Shape& dims = {}, bool keepdim = false,
              std::optional<DType> dtype = {});
Tensor nanmean(const Tensor& x, const Shape& dims = {}, bool keepdim = false,
               std::optional<DType> dtype = {});
/// Its derivatives never divide, so they hold at zeros.
Tensor prod(const Tensor& x, std::optional<std::int64_t> dim = {}, bool keepdim = false,
            std::optional<DType> dtype = {});

/// The result is bool, or u8 for u8. An empty `dims` reduces nothing.
Tensor any(const Tensor& x, const Shape& dims, bool keepdim = false);
Tensor all(const Tensor& x, const Shape& dims, bool keepdim = false);
Tensor any(const Tensor& x);
Tensor all(const Tensor& x);

/// Σ|x - mean|² / max(0, n - correction)
Tensor var(const Tensor& x, const Shape& dims = {}, const Number& correction = std::int64_t{1},
           bool keepdim = false);
/// PyTorch's `std`, a name that C++ has taken. Where it is 0, so is its derivative.
Tensor stddev(const Tensor& x, const Shape& dims = {}, const Number& correction = std::int64_t{1},
              bool keepdim = false);
/// (Σ|x|^ord)^(1/ord). Order 0 counts the nonzero elements, and ±∞ gives an extreme magnitude.
Tensor vector_norm(const Tensor& x, const Number& ord = std::int64_t{2}, const Shape& dims = {},
                   bool keepdim = false, std::optional<DType> dtype = {});
Tensor logsumexp(const Tensor& x, const Shape& dims, bool keepdim = false);

// In these NaN propagates, and ties share the derivative evenly.

Tensor amax(const Tensor& x, const Shape& dims = {}, bool keepdim = false);
Tensor amin(const Tensor& x, const Shape& dims = {}, bool keepdim = false);
Tensor max(const Tensor& x);
Tensor min(const Tensor& x);
/// The lower of two middle elements.
Tensor median(const Tensor& x);

/// Elements chosen along one axis, and where they were. Only they get a derivative.
struct Selection {
  Tensor values;
  Tensor indices;

  operator std::vector<Tensor>() const { return {values, indices}; }
};

// These choose the first NaN if there is one. Of tied extremes they choose the first.

Selection max(const Tensor& x, std::int64_t dim, bool keepdim = false);
Selection min(const Tensor& x, std::int64_t dim, bool keepdim = false);
Selection median(const Tensor& x, std::int64_t dim, bool keepdim = false);
/// Without `dim`, the position in row-major order.
Tensor argmax(const Tensor& x, std::optional<std::int64_t> dim = {}, bool keepdim = false);
Tensor argmin(const Tensor& x, std::optional<std::int64_t> dim = {}, bool keepdim = false);

/// Undoes broadcasting: sums over the axes that `shape` lacks or has 1 for.
Tensor sum_to(const Tensor& x, const Shape& shape);

}  // namespace assay::engine
