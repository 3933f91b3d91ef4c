#pragma once

#include "assay/reference/array/array.hpp"
#include "assay/reference/evaluate.hpp"
#include "assay/reference/memory.hpp"

namespace assay::reference {

/// The results of one step, as scalars on `tape`.
std::vector<Array> interpret(Tape& tape, const Program& program, std::size_t step,
                             const Lookup& values);

/// Of every tensor. Throws as `evaluate` does.
std::map<std::string, Home> homes_of(const Program& program, const Lookup& values);

}  // namespace assay::reference
