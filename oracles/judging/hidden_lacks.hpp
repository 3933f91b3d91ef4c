#pragma once

// A hidden step's operands may lie outside a back end's declaration, where no result shows it.

#include "assay/oracles/judging/second_opinions.hpp"

namespace assay::oracles {

/// Judges a step again after a mismatch. An element that turns on an undeclared operand of a hidden
/// step is undecided, and any other stays a finding. Gives nothing if all steps are declared.
std::optional<Judgement> judge_beside_hidden_lacks(const Declaration& backend,
                                                   const StepContext& context,
                                                   const reference::Truth& truth,
                                                   std::vector<Literal> results);

}  // namespace assay::oracles
