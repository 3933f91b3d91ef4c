#pragma once

#include "assay/reports/summary.hpp"

namespace assay::reports {

/// A test for each finding, operator and law. What was never decided is skipped, and not passed.
std::string junit_report(const Summary& summary);

}  // namespace assay::reports
