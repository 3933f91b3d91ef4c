#pragma once

#include "assay/reports/summary.hpp"

namespace assay::reports::page {

std::string findings_section(const Summary& summary);
std::string heat_map_section(const fuzz::Record& record);
std::string accuracy_section(const fuzz::Tally& tally);
/// It is empty unless the subject is a model.
std::string layers_section(const Summary& summary);
std::string timeline_section(const fuzz::Record& record);

/// A link that sets the filters, or opens a finding. The text is markup already.
std::string link_to(const std::vector<std::pair<std::string, std::string>>& query,
                    const std::string& text);

extern const std::string_view style;
extern const std::string_view script;

}  // namespace assay::reports::page
