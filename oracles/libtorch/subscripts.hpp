#pragma once

// Subscripts, through the C++ indexing that Python's is built on.

#include "assay/core/argument.hpp"
#include "assay/oracles/libtorch/tensors.hpp"

namespace assay::oracles::libtorch {

at::Tensor subscript(const at::Tensor& x, const Argument& index, const Values& values);

/// Assigns on a clone.
at::Tensor assign(const at::Tensor& x, const Argument& index, const Argument& value,
                  const Values& values);

}  // namespace assay::oracles::libtorch
