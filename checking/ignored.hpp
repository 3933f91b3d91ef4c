#pragma once

#include "assay/checking/expectation.hpp"

namespace assay::checking {

/// Where the trial asks for it, puts NaN into the elements that the reference provably ignores.
void put_nan_where_ignored(const Problem& problem, Reference& reference, Call& call);

}  // namespace assay::checking
