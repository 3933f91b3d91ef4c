#pragma once

// Case files as functions.

#include "assay/gradcheck/check.hpp"

namespace assay::gradcheck {

/// The program's outputs as a function of its inputs, which go by name, or else in order. The back
/// end must outlive it.
Function program_function(oracles::Backend& backend, Program program);

/// Checks each derivative step, or else every output by every inexact input, against the reference
/// and by finite differences.
std::vector<Result> check_program(oracles::Backend& backend, const Program& program,
                                  const std::function<void(Leaves&)>& choose,
                                  const Options& options);

}  // namespace assay::gradcheck
