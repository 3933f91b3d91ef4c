#pragma once

#include <string>

#include "assay/reports/summary.hpp"

namespace assay::reports {

/// One JSON object, whose keys docs/commands.md lists.
std::string json_report(const Summary& summary);

}  // namespace assay::reports
