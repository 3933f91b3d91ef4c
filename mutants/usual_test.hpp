#pragma once

#include "assay/mutants/mutant.hpp"

namespace assay::mutants {

/// Whether the test that people usually write tells the mutant's operator from the engine's: 100
/// dense f32 inputs from a normal distribution, PyTorch's default tolerances, and the gradient of
/// the sum. The shapes and options are the generator's, which is to its advantage.
bool usual_test_fails(const Mutant& mutant, std::uint64_t seed);

}  // namespace assay::mutants
