// Kernels with one fault each, and right ones, under a default check.
#pragma once

#include "assay/mutants/kernels/subjects.hpp"
#include "assay/mutants/score.hpp"

namespace assay::mutants {

/// Each has only a name and a kind here. PLACE/CHANGE is `place_change` in faults.py or
/// operators.py, and a place that ends in "-bf16" gets that dtype.
Mutants kernel_faults();
Mutants kernel_variants();

/// An inconclusive check counts as an alarm on a right kernel, and as a miss on a wrong one.
std::vector<Score> score(const Mutants& mutants, KernelSubjects& subjects);

}  // namespace assay::mutants
