#pragma once

#include "assay/fuzz/search/plan.hpp"
#include "assay/mutants/sweep/table.hpp"

namespace assay::mutants {

/// Runs the gate's cases for each operator of the plan. The subject is the truth, times 1 + ε in
/// one step and then rounded, so the table is the same on every machine.
SweepTable sweep(const fuzz::Plan& plan);

}  // namespace assay::mutants
