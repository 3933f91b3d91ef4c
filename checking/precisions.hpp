#pragma once

#include <map>
#include <string>

#include "assay/core/literal.hpp"

namespace assay::checking {

/// The formats that `precision` takes.
const std::map<std::string, FloatFormat>& precisions();

}  // namespace assay::checking
