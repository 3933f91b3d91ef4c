#pragma once

// The stable forms that activations, attention and losses are made of.

#include "assay/reference/scalar/tape.hpp"

namespace assay::reference {

/// log(1 + eˣ), whose partial is sigmoid(x).
Scalar softplus(Scalar x);
/// exp(xᵢ - m) / Σⱼ exp(xⱼ - m), with m the largest x.
std::vector<Scalar> softmax(std::span<const Scalar> line);
/// (xᵢ - m) - log Σⱼ exp(xⱼ - m)
std::vector<Scalar> log_softmax(std::span<const Scalar> line);

}  // namespace assay::reference
