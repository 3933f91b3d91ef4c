#pragma once

// The verdicts that the reader of a model asks for. It runs the nodes, and keeps tensors in files.

#include <filesystem>
#include <functional>

#include "assay/fuzz/findings/failure.hpp"
#include "assay/reports/json_text.hpp"

namespace assay::cli {

struct Ruling {
  oracles::Judgement judgement;
  /// The part of the request that has the mismatch.
  std::size_t part = 0;
  /// If the back end ran the program itself: that, and a judgement for each step.
  Program program;
  std::vector<oracles::Judgement> steps;
};

/// A runtime's results for one node, against the programs that state their truth. Each part is a
/// case whose last inputs are the results, and is one tile if the node is large. The radius of each
/// element is written to the file `radii`.
Ruling rule_on_node(const reports::Json& request, const std::filesystem::path& folder,
                    const Conventions& conventions);

/// Runs a node's program on a back end that takes no ONNX, and writes its outputs to `results`.
Ruling rule_on_program(const reports::Json& request, const std::filesystem::path& folder,
                       oracles::Backend& backend);

/// Several nodes in one session, against the same nodes one by one. `ask` requests a sample.
Ruling rule_on_graph(const reports::Json& request, const std::filesystem::path& folder,
                     const std::function<reports::Json(const reports::Json&)>& ask);

}  // namespace assay::cli
