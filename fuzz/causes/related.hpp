#pragma once

#include "assay/fuzz/search/outcome.hpp"

namespace assay::fuzz {

/// For a report: of the open findings that look like cases of one, the gravest takes the others as
/// its `related`, with their hits. Accepted findings take no part, so none can hide a new one.
void gather_related(Record& record);

}  // namespace assay::fuzz
