#pragma once

#include <span>
#include <vector>

#include "assay/core/signature.hpp"
#include "assay/properties/generate/swarm.hpp"

namespace assay::properties {

/// `count` values of a dtype, of the kinds that the swarm has. Ordinary ones lie in `domain`.
/// Ties are made with each other and with `earlier`, the values of another operand.
std::vector<Number> draw_values(Random& random, const Swarm& swarm, DType dtype, std::int64_t count,
                                Domain domain, std::span<const Number> earlier = {});

/// Hides some scores, behind a large negative number, the lowest finite one or -inf.
std::vector<Number> with_masks(Random& random, std::vector<Number> scores, DType dtype);

/// Matrices of n rows, each made Hermitian from its lower triangle.
std::vector<Number> hermitian(std::vector<Number> values, std::int64_t n);

/// Values for a cotangent or a tangent: signed, moderate and seldom zero, so that they hide
/// nothing.
std::vector<Number> draw_direction(Random& random, const Swarm& swarm, DType dtype,
                                   std::int64_t count);

}  // namespace assay::properties
