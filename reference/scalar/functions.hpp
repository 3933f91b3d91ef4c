#pragma once

// The library functions on scalars, each with its rule in the form that libraries use.

#include "assay/reference/scalar/tape.hpp"

namespace assay::reference {

Scalar exp(Scalar x);
Scalar exp2(Scalar x);
Scalar expm1(Scalar x);
Scalar log(Scalar x);
Scalar log2(Scalar x);
Scalar log10(Scalar x);
Scalar log1p(Scalar x);
Scalar sqrt(Scalar x);
/// The root of a sum of squares, which rounding cannot make negative.
Scalar sqrt_of_squares(Scalar x);
/// 1 / sqrt(x), whose partial is -y³/2.
Scalar rsqrt(Scalar x);
Scalar sigmoid(Scalar x);

Scalar sin(Scalar x);
Scalar cos(Scalar x);
Scalar tan(Scalar x);
Scalar asin(Scalar x);
Scalar acos(Scalar x);
Scalar atan(Scalar x);
Scalar sinh(Scalar x);
Scalar cosh(Scalar x);
Scalar tanh(Scalar x);
Scalar asinh(Scalar x);
Scalar acosh(Scalar x);
Scalar atanh(Scalar x);
Scalar erf(Scalar x);
Scalar erfc(Scalar x);
Scalar erfinv(Scalar x);
/// log |Γ(x)|, and its derivative.
Scalar lgamma(Scalar x);
Scalar digamma(Scalar x);
/// sin(a) / a = 1 - a²/(2·3)·(1 - a²/(4·5)·(1 - ...)), with the error of a library's sine.
Scalar sinc_series(Scalar angle);
/// The modified Bessel function of the first kind and of order 0.
Scalar i0(Scalar x);

// These take integers too.
Scalar floor(Scalar x);
Scalar ceil(Scalar x);
Scalar trunc(Scalar x);
/// Ties go to the even number.
Scalar round(Scalar x);
/// 0 for NaN.
Scalar sign(Scalar x);
Scalar abs(Scalar x);

/// a - trunc(a/b)·b, which is exact.
Scalar fmod(Scalar a, Scalar b);
Scalar hypot(Scalar a, Scalar b);
Scalar atan2(Scalar a, Scalar b);
Scalar pow(Scalar base, Scalar exponent);
/// log(eᵃ + eᵇ). For complex numbers it is some branch of that.
Scalar logaddexp(Scalar a, Scalar b);

Real pi();
Real sqrt(const Real& x);

}  // namespace assay::reference
