#pragma once

#include "assay/oracles/samples/comparison.hpp"

namespace assay::oracles {

/// Plants errors in a right answer, rounds it, and finds the smallest that show with room to spare.
Sensitivity smallest_errors_shown(const ErrorModel& model, std::span<const double> given);

}  // namespace assay::oracles
