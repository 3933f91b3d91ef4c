#pragma once

// A finding as a program that needs no assay. Each fails while the defect is there, and passes once
// it is gone. Each is empty if the finding's case is not a program.

#include "assay/fuzz/findings/finding.hpp"

namespace assay::reports {

/// It calls the library at fault, or is empty. A back end other than PyTorch writes its own calls.
std::string python_script(const fuzz::Finding& finding);
/// There is none for a program that writes, that was compiled, or with an operator that Python
/// composes.
std::string libtorch_program(const fuzz::Finding& finding);
/// For a back end that writes C, and otherwise empty.
std::string c_program(const fuzz::Finding& finding);

}  // namespace assay::reports
