#pragma once

#include <map>
#include <string>
#include <vector>

#include "assay/fuzz/gate/counts.hpp"
#include "assay/fuzz/search/outcome.hpp"

namespace assay::fuzz {

/// For each operator that was decided, the modes and dtypes in which it was; and each such law.
using Coverage = std::map<std::string, std::vector<std::string>>;

/// What a record decided, laid over what was `known` outside the plan's filters.
Coverage coverage_of(const Record& record, const Plan& plan, Coverage known = {});

/// What was `known` inside the plan's filters and is decided no more, a phrase for each.
std::vector<std::string> lost_coverage(const Record& record, const Plan& plan,
                                       const Coverage& known, const OperatorCounts& recorded);

}  // namespace assay::fuzz
