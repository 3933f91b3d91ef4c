// The hooks of linear algebra. Each returns the matrix that it was given, with a wider radius.
#pragma once

#include "assay/reference/array/array.hpp"

namespace assay::reference::allow {

/// The matrices near `a` that a factorisation may really have worked on.
Array eliminating(const Array& a, bool is_triangular);

/// The solution `x` of a system, on the way to which each element of `a` multiplies one of it.
Array substituting(const Array& x, const Array& a);

/// The determinant `y` of `a`.
Array partials_by_inverse(const Array& y, const Array& a);

/// A Hermitian matrix that is differentiated, and then its Cholesky factor `l`.
Array solving_with_the_factor(const Array& a);
Array partials_by_inverse_factor(const Array& l, const Array& a);

}  // namespace assay::reference::allow
