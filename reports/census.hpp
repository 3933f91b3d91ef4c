// What a report counts, and the words for it. Every format takes its numbers from here.
#pragma once

#include "assay/fuzz/causes/causes.hpp"
#include "assay/reports/summary.hpp"

namespace assay::reports {

/// Whether it is among a report's findings: it fails now, and no baseline accepts it.
inline bool is_outstanding(const fuzz::Finding& finding) {
  return finding.is_open() && !finding.accepted;
}
std::int64_t finding_count(const fuzz::Record& record);
/// The causes of those.
std::vector<fuzz::Cause> open_causes(const fuzz::Record& record);

/// Whether none of its gravest cases was there before. A milder one does not make it old.
bool is_new_beside(const fuzz::Finding& finding,
                   const std::function<bool(const fuzz::Finding&)>& was_there);
/// Whether the earlier campaign lacks it, or without one, the earlier runs of this campaign.
/// With nothing earlier to tell it from, no finding is called new.
bool is_new(const Summary& summary, std::size_t side, const fuzz::Finding& finding);
/// Its status as a report shows it. In a comparison, "still failing" is what both campaigns have.
std::vector<std::string> standing_of(const Summary& summary, std::size_t side,
                                     const fuzz::Finding& finding);

/// "73 findings (24 fragile, 5 new) with 40 causes (12 known)"
std::string census_text(const Summary& summary);

/// Whether it is that of `assay check`, which runs trials, and no cases or steps.
bool is_kernel(const fuzz::Record& record);
/// "case" or "trial"
std::string_view unit_of(const fuzz::Record& record);
/// "steps: 812 ok, 2 wrong, ...", or "12 judged, 0 not judged, 0 refused by the kernel"
std::string verdicts_text(const fuzz::Record& record);
/// "torch (2.14.1): 400 cases, 2 findings"
std::string record_text(const fuzz::Record& record);

}  // namespace assay::reports
