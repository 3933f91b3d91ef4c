#pragma once

#include <optional>

#include "assay/engine/tensor/tensor.hpp"

namespace assay::engine {

// An empty `dims` means every axis. A `dtype` casts the input first.

/// Integers and booleans give i64.
Tensor sum(const Tensor& x, const Shape& dims = {}, bool keepdim = false,
           std::optional<DType> dtype = {});
Tensor mean(const Tensor& x, const Shape& dims = {}, bool keepdim = false,
            std::optional<DType> dtype = {});
/// NaN propagates, and ties share the derivative evenly.
Tensor amax(const Tensor& x, const Shape& dims = {}, bool keepdim = false);

/// Undoes broadcasting: sums over the axes that `shape` lacks or has 1 for.
Tensor sum_to(const Tensor& x, const Shape& shape);

}  // namespace assay::engine
