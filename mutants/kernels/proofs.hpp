#pragma once

#include "assay/mutants/kernels/subjects.hpp"
#include "assay/mutants/proofs.hpp"
#include "assay/reference/allowances/samples.hpp"

namespace assay::mutants {

Proof prove(KernelSubjects& subjects, const reference::SampleAllowance& entry);

}  // namespace assay::mutants
