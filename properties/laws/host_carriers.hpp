#pragma once

#include "assay/core/literal.hpp"

namespace assay::properties {

/// The tensor that the engine makes of the host value with these elements.
Literal engine_from_host(const Literal& x);
/// The elements of the host value that the engine reads from this tensor.
Literal engine_to_host(const Literal& x);

}  // namespace assay::properties
