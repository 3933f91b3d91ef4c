#pragma once

// Inputs that share storages, and what a program leaves in them.

#include "assay/oracles/backend.hpp"
#include "assay/oracles/libtorch/tensors.hpp"

namespace assay::oracles::libtorch {

Values inputs_of(const Program& program);

/// Every step has run.
Aftermath aftermath_of(const Program& program, const Values& values);

}  // namespace assay::oracles::libtorch
