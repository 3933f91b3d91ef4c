#pragma once

// A kernel, judged against a plain function that runs in float64.

#include "assay/gradcheck/problem.hpp"

namespace assay::gradcheck {

/// The inputs for a trial. Trial 0 has those that the user gave, and others may differ in size.
using InputSource = std::function<Leaves(int trial)>;

/// With `mode` "value", "vjp" or "jvp". Throws Ended or BadFunction.
Result check_against_reference(const Function& kernel, const Function& plain,
                               const InputSource& inputs, std::string_view mode, Random& random);

}  // namespace assay::gradcheck
