#pragma once

#include "assay/core/program.hpp"
#include "assay/oracles/libtorch/tensors.hpp"

namespace assay::oracles::libtorch {

bool has_operator(const Signature& op);
Tensors call_operator(const Step& step, const Values& values);

}  // namespace assay::oracles::libtorch
