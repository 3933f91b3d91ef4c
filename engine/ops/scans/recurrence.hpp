#pragma once

// The derivatives of a scan are linear recurrences, and so are theirs. None of them divides.
// All of this works along a last axis that is not empty, in f64 or c128.

#include "assay/engine/autograd/node.hpp"

namespace assay::engine {

/// Each row moved one place on, with `first` in front.
Tensor shifted(const Tensor& rows, double first);

/// hᵢ = aᵢ·hᵢ₋₁ + bᵢ, from h₀ = b₀.
Tensor recurrence(const Tensor& a, const Tensor& b);

/// A scan's differential: dyᵢ = carryᵢ·dyᵢ₋₁ + gainᵢ·dxᵢ.
struct Differential {
  Tensor carry;
  Tensor gain;
};

/// The rule of a scan, from its differential in each input.
Rule scan_rule(Differential (*differential)(const Saved&, std::size_t input));

}  // namespace assay::engine
