#pragma once

#include "assay/cli/commands.hpp"
#include "assay/fuzz/bench.hpp"
#include "assay/reports/summary.hpp"

namespace assay::cli {

/// Starts the back end that a --backend value names.
std::unique_ptr<oracles::Backend> open_backend(const std::string& name, double timeout);

fuzz::Bench open_bench(const BackendOptions& options);

/// A summary that knows how to replay findings, and has no outcome yet.
reports::Summary empty_summary(const CommonOptions& common);

/// Prints the report that was asked for, and gives the exit status.
int conclude(const CommonOptions& common, const reports::Summary& summary);

}  // namespace assay::cli
