#pragma once

#include "assay/reports/summary.hpp"

namespace assay::reports {

/// The outcome, the five gravest causes in full, a line for each of the next twenty, and counts.
/// It has under 150 lines, whatever was found.
std::string brief_report(const Summary& summary);

}  // namespace assay::reports
