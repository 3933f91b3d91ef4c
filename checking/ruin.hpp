// Tells a result that is lost to its dtype's range from one that is only rounded.
#pragma once

#include "assay/checking/observation.hpp"

namespace assay::checking {

/// The first output that has an infinity or NaN where the truth is finite, or that 16 bits have
/// turned into zeros for the most part.
std::optional<Failure> ruin_in(const Expectation& expected, const Observation& seen);

}  // namespace assay::checking
