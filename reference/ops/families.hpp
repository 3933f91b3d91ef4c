#pragma once

#include <vector>

#include "assay/reference/ops/call.hpp"

namespace assay::reference {

std::vector<Definition> unary_operators();
std::vector<Definition> cast_operators();
std::vector<Definition> binary_operators();
std::vector<Definition> ternary_operators();
std::vector<Definition> reduction_operators();
std::vector<Definition> shape_operators();
std::vector<Definition> product_operators();
std::vector<Definition> activation_operators();

/// The formula of an operator, or null.
const Formula* find_formula(std::string_view name);

}  // namespace assay::reference
