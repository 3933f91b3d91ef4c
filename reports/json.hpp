#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "assay/reports/summary.hpp"

namespace assay::reports {

/// One JSON object, whose keys docs/commands.md lists.
nlohmann::ordered_json summary_json(const Summary& summary);
std::string json_report(const Summary& summary);

}  // namespace assay::reports
