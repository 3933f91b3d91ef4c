// Whether a failure comes again, and how often.
#pragma once

#include "assay/fuzz/findings/failure.hpp"
#include "assay/fuzz/findings/finding.hpp"

namespace assay::fuzz {

/// Runs a failure's case in a fresh process. Unless that fails too and the finding is steady so
/// far, the finding becomes flaky, and gets its rate.
void confirm(Finding& finding, const Failure& failure, const Subject& subject);

/// Runs the case up to 400 times, as far as 3 seconds allow.
Rate measure_rate(const Failure& failure, const Subject& subject);

}  // namespace assay::fuzz
