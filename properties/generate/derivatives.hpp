#pragma once

#include <string_view>

#include "assay/properties/generate/draft.hpp"

namespace assay::properties {

/// Appends the derivative steps of a mode such as "vjp.jvp". False if nothing can be
/// differentiated.
bool append_derivatives(Draft& draft, std::string_view mode);

}  // namespace assay::properties
