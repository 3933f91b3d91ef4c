#pragma once

#include "assay/reports/summary.hpp"

namespace assay::reports {

/// A job summary, within GitHub's limit of 1 MiB.
std::string markdown_report(const Summary& summary);

}  // namespace assay::reports
