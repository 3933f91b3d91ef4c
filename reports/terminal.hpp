#pragma once

#include <string>

#include "assay/reports/summary.hpp"

namespace assay::reports {

/// The findings in full, then the counts.
std::string terminal_report(const Summary& summary);

/// One line on a campaign under way.
std::string progress_line(const fuzz::Outcome& outcome, std::int64_t findings);
/// One line on the first finding of a cause, when it is found.
std::string sighting_line(const fuzz::Finding& finding);

/// A finding as a case file: the program, under a header that says what went wrong.
std::string case_file_text(const fuzz::Finding& finding);

}  // namespace assay::reports
