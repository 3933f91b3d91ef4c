#pragma once

#include "assay/core/notation/arguments.hpp"

namespace assay::notation {

/// Rewrites PyTorch's other ways of spelling a call as the one that has a signature: `unbiased=`,
/// `correction=None`, `max` of two tensors, `return_indices=` and `padding="valid"`.
Call without_synonyms(Call call);

}  // namespace assay::notation
