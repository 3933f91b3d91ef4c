#pragma once

// The stable forms that activations, attention and losses are made of.

#include "assay/reference/scalar/tape.hpp"

namespace assay::reference {

/// log(1 + eˣ), whose partial is sigmoid(x).
Scalar softplus(Scalar x);
/// exp(x - shift), for a shift that is no less than x. Under a mask it is 0, as are its
/// derivatives. `output` is the size of the result that a backward pass may take it from, if there
/// is one.
Scalar share(Scalar x, Scalar shift, Width output = 0);

/// exp(xᵢ - m) / Σⱼ exp(xⱼ - m), with m the largest x.
std::vector<Scalar> softmax(std::span<const Scalar> line);
/// (xᵢ - m) - log Σⱼ exp(xⱼ - m)
std::vector<Scalar> log_softmax(std::span<const Scalar> line);

}  // namespace assay::reference
