#pragma once

// Ways to make an operator's implementation from the engine's. Each leaves alone what it does not
// name, so that a fault is caught for its own mistake and for no other.

#include "assay/mutants/mutant.hpp"

namespace assay::mutants {

using Formula = std::function<Tensor(const Call&)>;
using Condition = std::function<bool(const Call&)>;

/// The elements of `value`, with the derivatives of `carrier`.
Tensor grafted(const Tensor& value, const Tensor& carrier);
/// `x`, through which cotangents pass by `reverse` and tangents by `forward`.
Tensor filtered(const Tensor& x, const Map& reverse, const Map& forward = std::identity{});

/// These two apply to plain calls: the inexact operands are finite, real, of the result's dtype,
/// and neither empty nor of rank 0. The formula gets 16-bit operands in f32, and is rounded once.
Implementation valued_as(const Formula& formula);
Implementation differentiated_as(const Formula& formula);

/// Changes the first result's elements, where it is inexact, and not its derivatives.
Implementation with_result(const Map& map);
/// Changes the inexact operands' elements, and not their derivatives.
Implementation with_operands(const Map& map);
Implementation with_argument(std::string_view parameter, const Argument& argument);
Implementation with_call(const std::function<Call(const Call&)>& alter);
/// Changes what the reverse rule receives, what it gives, and what the forward rule receives.
Implementation with_cotangent(const Map& map);
Implementation with_gradient(const Map& map);
Implementation with_tangent(const Map& map);
/// For an operator that gives indices along `dim`: of tied elements, it meets the last first.
Tensors search_backwards(const Call& call);
Implementation only_if(const Condition& condition, const Implementation& implementation);

inline Argument flag(bool value) { return {Number{value}}; }
inline Argument number(double value) { return {Number{value}}; }

}  // namespace assay::mutants
