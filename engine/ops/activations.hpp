#pragma once

#include <optional>

#include "assay/engine/tensor/tensor.hpp"

namespace assay::engine {

enum class Approximation { none, tanh };

Tensor relu(const Tensor& x);
Tensor gelu(const Tensor& x, Approximation approximation = Approximation::none);
/// A `dtype` casts the input first.
Tensor softmax(const Tensor& x, std::int64_t dim, std::optional<DType> dtype = {});
Tensor log_softmax(const Tensor& x, std::int64_t dim, std::optional<DType> dtype = {});

/// x · sigmoid(x)
Tensor silu(const Tensor& x);
/// x · tanh(softplus(x))
Tensor mish(const Tensor& x);
Tensor logsigmoid(const Tensor& x);
/// log(1 + exp(beta · x)) / beta, and x itself where beta · x exceeds the threshold.
Tensor softplus(const Tensor& x, const Number& beta = 1.0, const Number& threshold = 20.0);
Tensor leaky_relu(const Tensor& x, const Number& negative_slope = 0.01);
Tensor elu(const Tensor& x, const Number& alpha = 1.0);
Tensor hardtanh(const Tensor& x, const Number& low = std::int64_t{-1},
                const Number& high = std::int64_t{1});
/// clamp(x + 3, 0, 6) / 6
Tensor hardsigmoid(const Tensor& x);
Tensor hardswish(const Tensor& x);
/// x moved towards 0 by `lambda`, and no further.
Tensor softshrink(const Tensor& x, const Number& lambda = 0.5);

/// a · sigmoid(b), of the two halves of an axis.
Tensor glu(const Tensor& x, std::int64_t dim = -1);
/// A leaky relu, with one slope or one for each channel.
Tensor prelu(const Tensor& x, const Tensor& slopes);

}  // namespace assay::engine
