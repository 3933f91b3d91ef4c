#pragma once

#include "assay/cli/commands.hpp"
#include "assay/fuzz/search/backend_set.hpp"
#include "assay/reports/summary.hpp"

namespace assay::cli {

/// Judges each node of these ONNX models and, if the back end takes ONNX, each whole graph.
void run_models(const CommonOptions& common, const ModelOptions& options,
                const std::vector<std::string>& files, const fuzz::BackendSet& backend_set,
                reports::Summary& summary);

}  // namespace assay::cli
