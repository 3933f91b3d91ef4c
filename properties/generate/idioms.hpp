#pragma once

// Steps that compilers rewrite, and near misses of them. Each stops at the first that is not valid.

#include "assay/properties/generate/draft.hpp"

namespace assay::properties {

/// Steps that give `x` again, such as x * 1 or a cast there and back.
void append_identity(Draft& draft, const Value& x);

/// Whether every step of it was valid.
bool append_attention(Draft& draft);

/// Attention, normalisation, a convolution with batch norm, a product with a bias, or reductions
/// that feed each other, written out from new inputs.
void append_fused_pattern(Draft& draft);

}  // namespace assay::properties
