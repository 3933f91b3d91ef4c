#pragma once

#include "assay/gradcheck/against_reference.hpp"

namespace assay::cli {

/// The tensors that --input describes. Symbolic sizes change from trial to trial.
gradcheck::Leaves described_inputs(const std::vector<std::string>& descriptions, std::uint64_t seed,
                                   int trial);

/// Marks the inexact leaves that --wrt names, or without it keeps the marks of the inexact ones.
void choose_leaves(gradcheck::Leaves& leaves, const std::vector<std::string>& wrt);

}  // namespace assay::cli
