#pragma once

// The library functions on scalars, each with its rule in the form that libraries use.

#include "assay/reference/scalar/tape.hpp"

namespace assay::reference {

Scalar exp(Scalar x);
Scalar log1p(Scalar x);
Scalar sin(Scalar x);
Scalar cos(Scalar x);
Scalar tanh(Scalar x);
Scalar erf(Scalar x);

Scalar floor(Scalar x);
Scalar trunc(Scalar x);
Scalar abs(Scalar x);
/// a - trunc(a/b)·b, which is exact.
Scalar fmod(Scalar a, Scalar b);

Real pi();
Real sqrt(const Real& x);

}  // namespace assay::reference
