#pragma once

#include "assay/fuzz/search/outcome.hpp"

namespace assay::fuzz {

/// For a report: of the findings that look like cases of one, the gravest takes the others as its
/// `related`, with their hits. What is accepted or fixed takes only its like, and hides nothing.
void gather_related(Record& record);

}  // namespace assay::fuzz
