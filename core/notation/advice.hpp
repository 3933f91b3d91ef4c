#pragma once

#include <string_view>

#include "assay/core/notation.hpp"

namespace assay::notation {

/// Where the line at fault has a method call, an infix operator, a nested call, typographic signs
/// or UTF-16: an error that names that cause and shows the line as it should be. Else `error`
/// itself.
NotationError with_advice(const NotationError& error, std::string_view text);

}  // namespace assay::notation
