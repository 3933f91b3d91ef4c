#pragma once

// The forms that elementwise operators take: cast, broadcast, apply a scalar formula.

#include "assay/reference/array/promotion.hpp"
#include "assay/reference/ops/call.hpp"

namespace assay::reference {

using Unary = Scalar (*)(Scalar);
using Binary = Scalar (*)(Scalar, Scalar);

/// f(input), in the input's dtype.
Formula unary(Dtypes allowed, Unary f);
/// The same after integers and booleans have become f32.
Formula inexact_unary(Dtypes allowed, Unary f);

/// The first two arguments, which are what a binary operator combines.
std::vector<Array> operand_pair(const Call& call);

/// f(a, b) of operands that are rounded to `dtype` first.
Array combine(const std::vector<Array>& pair, DType dtype,
              const std::function<Scalar(Scalar, Scalar)>& f);
/// The same where 16-bit kernels may use a wider operand as it is.
Array combine_as_worked(const std::vector<Array>& pair, DType dtype,
                        const std::function<Scalar(Scalar, Scalar)>& f);

/// f(a, b) in the common dtype.
Formula binary(Dtypes allowed, Binary f);

/// The same after integers and booleans have become f32.
Formula inexact_binary(Dtypes allowed, Binary f);

/// log Σ exp of complex numbers is defined up to 2πi. This takes the branch that the back end took.
Array on_claimed_branch(const Call& call, Array logarithms);

/// A number that scales a result of `dtype`, such as alpha.
Scalar coefficient(const Call& call, std::string_view parameter, DType dtype);

}  // namespace assay::reference
