#pragma once

#include "assay/core/program.hpp"
#include "assay/properties/generate/scope.hpp"

namespace assay::properties {

class Draft;

/// Appends about `steps` steps that view, write and read a few tensors. `op` is among the first.
/// Returns whether the program writes.
bool append_writing_steps(Draft& draft, const Signature& op, std::int64_t steps,
                          std::string_view mode);

/// A valid program that writes, and may end in a first derivative.
std::optional<Program> draw_writing_program(std::uint64_t seed, const Scope& scope);

}  // namespace assay::properties
