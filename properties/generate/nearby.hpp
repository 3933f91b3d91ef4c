#pragma once

#include <optional>

#include "assay/core/program.hpp"
#include "assay/properties/generate/scope.hpp"

namespace assay::properties {

/// The same steps on nearby values, if those are valid too. Finite values stay finite.
std::optional<Program> with_nearby_values(Program program, std::uint64_t seed, const Scope& scope);

}  // namespace assay::properties
