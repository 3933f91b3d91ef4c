#pragma once

// Programs whose last step is invalid, and what a back end must do with them.

#include "assay/properties/laws/damage.hpp"
#include "assay/properties/laws/program_law.hpp"

namespace assay::properties {

/// Why the reference refuses the last step, if it accepts all the others.
std::optional<reference::Invalid> fault_of(const Program& program);

extern const Premise invalid_step;

/// It may happen to be valid still.
std::optional<Program> draw_damaged(Random& random, const Scope& scope, const Damage& damage);

oracles::Judgement is_refused(const Subject& subject, const Program& program);

}  // namespace assay::properties
