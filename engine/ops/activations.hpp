#pragma once

#include <optional>

#include "assay/engine/tensor/tensor.hpp"

namespace assay::engine {

enum class Approximation { none, tanh };

Tensor relu(const Tensor& x);
Tensor gelu(const Tensor& x, Approximation approximation = Approximation::none);
/// A `dtype` casts the input first.
Tensor softmax(const Tensor& x, std::int64_t dim, std::optional<DType> dtype = {});

}  // namespace assay::engine
