#pragma once

#include "assay/reference/array/array.hpp"
#include "assay/reference/evaluate.hpp"

namespace assay::reference {

/// The results of one step, as scalars on `tape`.
std::vector<Array> interpret(Tape& tape, const Program& program, std::size_t step,
                             const Lookup& values);

}  // namespace assay::reference
