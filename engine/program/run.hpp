#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "assay/core/program.hpp"

namespace assay::engine {

struct Failure {
  /// The engine lacks the operator. Otherwise it refused the step.
  bool unsupported;
  std::string message;
};

struct Outcome {
  /// The results of the steps that finished, in order.
  std::vector<std::vector<Literal>> results;
  /// Why the next step did not.
  std::optional<Failure> failure;
};

std::string_view version();

/// It checks the types first, and runs only the steps before one that cannot be right.
Outcome run_program(const Program& program);

/// Whether `run_program` has this operator.
bool has_operator(std::string_view name);

}  // namespace assay::engine
