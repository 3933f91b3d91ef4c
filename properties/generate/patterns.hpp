#pragma once

#include "assay/properties/generate/draft.hpp"

namespace assay::properties {

/// Fills an empty draft with steps that optimisers fuse, fold or cancel, or with a near miss of
/// them, which they must leave alone. False if the scope lacks a step, or one is not valid.
bool append_pattern(Draft& draft);

}  // namespace assay::properties
