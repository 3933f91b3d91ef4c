#pragma once

#include "assay/reports/summary.hpp"

namespace assay::reports::page {

std::string findings_section(const Summary& summary);
std::string heat_map_section(const fuzz::Record& record);
std::string accuracy_section(const fuzz::Tally& tally);
std::string timeline_section(const fuzz::Record& record);

extern const std::string_view style;
extern const std::string_view script;

}  // namespace assay::reports::page
