#pragma once

// The two walks over the scalar tape. Both record what they compute, so they nest.

#include <span>
#include <vector>

#include "assay/reference/scalar/tape.hpp"

namespace assay::reference {

/// A tangent or a cotangent, and the scalar that it belongs to.
struct Seed {
  Scalar at;
  Scalar value;
};

/// The cotangent of each of `sources`, in PyTorch's convention for complex numbers.
std::vector<Scalar> pull_back(std::span<const Seed> seeds, std::span<const Scalar> sources);

/// The tangent of each of `results`. Seeds at one scalar add up.
std::vector<Scalar> push_forward(std::span<const Seed> seeds, std::span<const Scalar> results);

}  // namespace assay::reference
