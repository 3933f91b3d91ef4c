#pragma once

#include <filesystem>

#include "assay/cli/commands.hpp"
#include "assay/fuzz/store/store.hpp"
#include "assay/reports/summary.hpp"

namespace assay::cli {

/// Runs the Python scripts of the open findings in `out`, if --python has the library that failed,
/// and notes in each finding whether its script reproduces it.
void run_scripts(const BackendOptions& options, const std::filesystem::path& out,
                 reports::Summary& summary);

/// So that a later report knows what the scripts showed.
void keep_script_results(fuzz::Store& store, const fuzz::Record& subject);

}  // namespace assay::cli
