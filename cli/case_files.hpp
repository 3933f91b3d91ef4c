#pragma once

#include <string>
#include <variant>

#include "assay/core/program.hpp"
#include "assay/properties/laws/law.hpp"

namespace assay::cli {

using Case = std::variant<Program, properties::SharedCase>;

/// Reads a case and draws the values that it leaves out. A program's steps must be valid, and a
/// law's case must be one that the law speaks of. A fault is a UsageError that shows the line.
Case load_case(const std::string& file, std::uint64_t seed);

}  // namespace assay::cli
