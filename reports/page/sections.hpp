#pragma once

#include "assay/reports/census.hpp"

namespace assay::reports::page {

/// For each failing cell of the map, the ids of the findings and related cases that it leads to.
using Leads = std::map<fuzz::Cell, std::set<std::string>>;
Leads leads_of(const fuzz::Record& record);
/// "gelu f32 vjp", or a law's name.
std::string cell_name(const fuzz::Cell& cell);

std::string findings_section(const Summary& summary, const Leads& leads);
std::string heat_map_section(const fuzz::Record& record, const Leads& leads);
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
