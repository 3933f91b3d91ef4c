#pragma once

#include "assay/core/program.hpp"

namespace assay::oracles {

/// The first `count` steps, at least one, and the inputs that they read.
Program prefix(const Program& program, std::size_t count);

}  // namespace assay::oracles
