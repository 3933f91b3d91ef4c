#pragma once

// Running sums and products. Each prefix may be worked out in any order.

#include <span>
#include <vector>

#include "assay/reference/scalar/tape.hpp"

namespace assay::reference {

std::vector<Scalar> running_sums(std::span<const Scalar> terms);
std::vector<Scalar> running_products(std::span<const Scalar> factors);

}  // namespace assay::reference
