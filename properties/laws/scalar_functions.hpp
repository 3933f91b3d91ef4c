#pragma once

#include <functional>
#include <map>
#include <string_view>

#include "assay/reference/scalar/tape.hpp"

namespace assay::properties {

/// The scalar primitives that carry a derivative rule, by the name of the operator that is nothing
/// but that primitive. One of a single operand ignores the second.
struct ScalarFunctions {
  using Function = std::function<reference::Scalar(reference::Scalar, reference::Scalar)>;
  std::map<std::string_view, Function> by_operator;
};

const ScalarFunctions& reference_scalar_functions();

}  // namespace assay::properties
