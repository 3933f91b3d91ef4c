// Where formulas meet the table of allowances. Each hook returns the value that it was given, with
// the radius that its entry derives. So a formula can be read as if the hooks were not there.
#pragma once

#include <functional>
#include <span>

#include "assay/reference/scalar/tape.hpp"

namespace assay::reference::allow {

/// `x` with `extra` added to its radius, if the entry is in force.
Scalar error(Allowance allowance, Scalar x, Width extra);

/// The same with `roundings` times u·|x|, in the precision that values have between primitives.
Scalar rounding(Allowance allowance, Scalar x, Width roundings = 1);

/// `x`, or NaN: for infinite operands on which standard formulas disagree.
Scalar nan_too(Scalar x);

/// The sum of the terms of a mean.
Scalar dividing_first(Scalar total, std::span<const Scalar> terms, std::int64_t count);

/// The exponent of a share that a backward pass may take from an output of this size.
Scalar rounded_output(Scalar exponent, Width output);

/// A weight of attention.
Scalar rounded_weight(Scalar weight);

/// An operand of a complex convolution.
Scalar adding_parts(Scalar z);
/// A sum of complex products, each of which may be twice as large on the way.
Scalar sum_of_added_parts(std::span<const Scalar> terms);

/// y = a + w·(b - a), of the operands a, b and w.
Scalar either_end(Scalar y, std::span<const Scalar> operands);

/// y = start + i·step
Scalar stepping(Scalar y, Scalar start, std::int64_t i, Scalar step);

/// y = log Σ exp(x), all of whose shares a backward pass may take from it.
Scalar common_output(Scalar y);

/// y = Σ|x - mean|² over `count` elements.
Scalar dropping_deviations(Scalar y, Scalar mean, std::int64_t count);

/// The sum of the derivatives that meet at one value. With `is_scaled`, a partial multiplies it
/// next.
Scalar distributing(Scalar total, std::span<const Scalar> terms, bool is_scaled);

/// `y`. Under a range fault it is the same number by `other_order`, in which libraries form a value
/// that the formula does not have. That changes no allowance, only what `fragile` explains.
Scalar on_the_way(Scalar y, const std::function<Scalar()>& other_order);

/// The same, but `y` stands unless `other_order` alone overflows. So several orders can be tried.
Scalar or_overflowed(Scalar y, const std::function<Scalar()>& other_order);

/// The same for an underflow.
Scalar or_underflowed(Scalar y, const std::function<Scalar()>& other_order);

/// y = a·σ(b). A backward pass may multiply by `a` last, so that its own derivative does so first.
Scalar gating(Scalar y, Scalar a, Scalar b);

/// y = ‖x‖ₚ, whose partials libraries take as sgn(x)·|x|ᵖ⁻¹ / yᵖ⁻¹, with either factor first.
Scalar over_the_norm(Scalar y, std::span<const Scalar> x, const Real& p);

}  // namespace assay::reference::allow
