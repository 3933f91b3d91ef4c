#pragma once

// What the recipes of layers have in common.

#include "assay/properties/generate/sketch.hpp"

namespace assay::properties {

inline Argument none() { return {None{}}; }

/// Models keep the weights of a 16-bit norm in f32.
DType weight_dtype(Sketch& step);
/// Sets each parameter to a tensor of this shape, or to None.
void maybe_weights(Sketch& step, std::initializer_list<const char*> parameters, const Shape& shape);
std::int64_t draw_divisor(Random& random, std::int64_t n);
/// Now and then enough to reach a blocked kernel, where the reference can afford that.
std::int64_t draw_outputs(Sketch& step, std::int64_t work_for_each);

}  // namespace assay::properties
