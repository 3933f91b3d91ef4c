#pragma once

// Tensors shared with other libraries, without a copy.

#include <dlpack/dlpack.h>

#include "assay/engine/tensor/tensor.hpp"

namespace assay::engine {

/// The storage lives until the consumer calls the deleter. The consumer must not write to it.
DLManagedTensor* to_dlpack(const Tensor& x);

/// Takes ownership, and calls the deleter when the last view is gone. The producer must not change
/// the elements meanwhile. If it throws, the caller still owns `managed`.
Tensor from_dlpack(DLManagedTensor* managed);

}  // namespace assay::engine
