#pragma once

#include <optional>

#include "assay/core/program.hpp"
#include "assay/properties/generate/scope.hpp"

namespace assay::properties {

/// One step, with the features together that one kind of defect needs. A swarm that is drawn
/// feature by feature seldom has them all. There is none if the scope does not allow that kind.
std::optional<Program> draw_stress_program(std::uint64_t seed, const Scope& scope);

}  // namespace assay::properties
