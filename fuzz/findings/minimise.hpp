#pragma once

#include "assay/fuzz/findings/failure.hpp"

namespace assay::fuzz {

/// The simplest case found on which `subject` fails in the same operator and in the same way.
/// A fragile failure that outlives its excuse becomes a wrong one. The budget is counted in work
/// and not in time, so the result repeats unless `must_stop` ends the search.
Failure minimise(
    const Subject& subject, Failure failure,
    const std::function<bool()>& must_stop = [] { return false; });

}  // namespace assay::fuzz
