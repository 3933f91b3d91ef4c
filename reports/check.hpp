#pragma once

#include "assay/checking/coverage.hpp"
#include "assay/reports/summary.hpp"

namespace assay::reports {

/// What `assay check` prints.
std::string check_text(const Summary& summary, const checking::Coverage& coverage);
/// With the keys of `fuzz` and of `gradcheck`.
std::string check_json(const Summary& summary, const checking::Coverage& coverage);

}  // namespace assay::reports
