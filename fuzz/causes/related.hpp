#pragma once

#include "assay/fuzz/search/outcome.hpp"

namespace assay::fuzz {

/// For a report: lists each open finding that looks like another case of a simpler one under that
/// one's `related`, with its hits. Accepted findings take no part, so none can hide a new one.
void gather_related(Record& record);

}  // namespace assay::fuzz
