#pragma once

#include <string>

#include "assay/core/program.hpp"

namespace assay::cli {

/// Reads a case, draws the values that it leaves out, and checks that its steps are valid.
/// A fault is a UsageError that shows the line.
Program load_case(const std::string& file, std::uint64_t seed);

}  // namespace assay::cli
