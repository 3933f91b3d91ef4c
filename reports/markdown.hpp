#pragma once

#include "assay/reports/summary.hpp"

namespace assay::reports {

/// A job summary, within GitHub's limit of 1 MiB.
std::string markdown_report(const Summary& summary);

/// For the tracker of the library at fault. The finding must have its profile.
std::string bug_report(const fuzz::Finding& finding);

}  // namespace assay::reports
