#pragma once

#include <optional>

#include "assay/core/program.hpp"
#include "assay/properties/generate/scope.hpp"

namespace assay::properties {

/// One step, with the features together that one kind of defect needs. A swarm that is drawn
/// feature by feature seldom has them all. There is none if the scope does not allow that kind.
std::optional<Program> draw_stress_program(std::uint64_t seed, const Scope& scope);

/// One f32 step with a long axis, and about this many elements.
std::optional<Program> draw_large_program(std::uint64_t seed, Scope scope, std::int64_t elements,
                                          const std::string& mode);

}  // namespace assay::properties
