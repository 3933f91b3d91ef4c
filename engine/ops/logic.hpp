#pragma once

#include "assay/engine/tensor/operand.hpp"

namespace assay::engine {

// Operands are compared in their common dtype.
Tensor eq(const Operand& a, const Operand& b);
Tensor le(const Operand& a, const Operand& b);

}  // namespace assay::engine
