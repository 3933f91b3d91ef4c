#pragma once

#include <span>

#include "assay/core/program.hpp"

namespace assay::reports {

/// Line n is at n - 1.
std::vector<std::string_view> lines_of(std::string_view source);
/// The line with a caret under the column, or nothing if it is too long to show.
std::string excerpt(std::span<const std::string_view> lines, Position position);

}  // namespace assay::reports
