#pragma once

#include "assay/cli/commands.hpp"
#include "assay/fuzz/search/backend_set.hpp"
#include "assay/reports/summary.hpp"

namespace assay::cli {

/// Judges each node of an ONNX model, on what the back end gave for the nodes before it.
void run_model(const CommonOptions& common, const ModelOptions& options, const std::string& file,
               const fuzz::BackendSet& backend_set, reports::Summary& summary);

}  // namespace assay::cli
