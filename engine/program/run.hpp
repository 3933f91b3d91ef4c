#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "assay/core/program.hpp"
#include "assay/engine/tensor/tensor.hpp"

namespace assay::engine {

/// The tensor that each name of a program stands for.
using Scope = std::unordered_map<std::string, Tensor>;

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

/// The results of a step that is not a derivative.
std::vector<Tensor> run_operator(const Step& step, const Scope& scope);
using Dispatch = std::function<decltype(run_operator)>;

/// It checks the types first, and runs only the steps before one that cannot be right.
Outcome run_program(const Program& program, const Dispatch& dispatch = run_operator);

/// Whether `run_program` has this operator.
bool has_operator(std::string_view name);

}  // namespace assay::engine
