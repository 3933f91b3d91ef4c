#pragma once

#include <optional>

#include "assay/engine/tensor/operand.hpp"

namespace assay::engine {

Tensor where(const Tensor& condition, const Operand& a, const Operand& b);

/// min(max(x, low), high). NaN propagates, and at a tie the bound gets the whole derivative.
Tensor clamp(const Tensor& x, const std::optional<Operand>& low,
             const std::optional<Operand>& high = {});

}  // namespace assay::engine
