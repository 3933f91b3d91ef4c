#pragma once

#include <optional>

#include "assay/core/program.hpp"
#include "assay/properties/generate/scope.hpp"

namespace assay::properties {

/// A valid program that depends on the seed and the scope alone. There is none when the scope
/// leaves nothing to draw, as with gelu on integers. Derivative steps are not evaluated while
/// drawing, so one may have no agreed result; the judge then counts it as undecided.
std::optional<Program> draw_program(std::uint64_t seed, const Scope& scope);

/// Gives values to the inputs that a case file left without.
void draw_missing_values(Program& program, std::uint64_t seed);

}  // namespace assay::properties
