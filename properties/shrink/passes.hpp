#pragma once

// Each pass offers programs that may be simpler, the boldest first. They need not be valid: the
// reference sorts those out.

#include <optional>
#include <vector>

#include "assay/reference/evaluate.hpp"

namespace assay::properties {

/// A failing program and what is known of its failure.
struct Failing {
  Program program;
  /// The tensors as the back end had them, with their layouts.
  reference::Values values;
  /// The step that fails, and in it the element, where there is one.
  std::optional<std::size_t> step;
  std::optional<std::size_t> element;
  /// Any step may be to blame.
  bool is_joint = false;
};

using Candidates = std::vector<Program>;

Candidates fewer_steps(const Failing& failing);
Candidates fewer_effects(const Failing& failing);
Candidates shorter_derivatives(const Failing& failing);
Candidates filled_with_the_culprit(const Failing& failing);
Candidates smaller_sizes(const Failing& failing);
Candidates lower_ranks(const Failing& failing);
Candidates plainer_dtypes(const Failing& failing);
Candidates denser_layouts(const Failing& failing);
Candidates plainer_arguments(const Failing& failing);
Candidates fewer_distinct_values(const Failing& failing);
Candidates simpler_values(const Failing& failing);

/// Later steps read `operand` in place of the step's first result.
Program with_step_bypassed(Program program, std::size_t index, const std::string& operand);

/// Without the steps and inputs that neither the outputs nor a write need.
Program pruned(Program program);

/// Numbers of the same category that are plainer than this one, the plainest first.
std::vector<Number> simpler_numbers(const Number& number);

}  // namespace assay::properties
