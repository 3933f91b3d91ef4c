#pragma once

#include <optional>

#include "assay/engine/tensor/operand.hpp"

namespace assay::engine {

Tensor where(const Tensor& condition, const Operand& a, const Operand& b);

/// min(max(x, low), high). NaN propagates, and at a tie the bound gets the whole derivative.
Tensor clamp(const Tensor& x, const std::optional<Operand>& low,
             const std::optional<Operand>& high = {});

/// start + weight · (end - start). All have one dtype, but for a weight of rank 0.
Tensor lerp(const Tensor& start, const Tensor& end, const Operand& weight);

/// x + value · a · b
Tensor addcmul(const Tensor& x, const Tensor& a, const Tensor& b,
               const Number& value = std::int64_t{1});

/// `value`, which has rank 0 and takes the dtype of `x`, wherever `mask` is true.
Tensor masked_fill(const Tensor& x, const Tensor& mask, const Operand& value);

}  // namespace assay::engine
