#pragma once

#include <filesystem>

#include "assay/cli/commands.hpp"
#include "assay/reports/summary.hpp"

namespace assay::cli {

/// Notes on each finding of torch.compile the first stage that shows it, or eager. The findings
/// whose files are in `out` are saved again.
void name_stages(const BackendOptions& options, const std::filesystem::path& out,
                 reports::Summary& summary);

}  // namespace assay::cli
