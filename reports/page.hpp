#pragma once

#include "assay/reports/summary.hpp"

namespace assay::reports {

/// One HTML page that loads nothing.
std::string html_report(const Summary& summary);

}  // namespace assay::reports
