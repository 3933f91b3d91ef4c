#pragma once

#include <optional>

#include "assay/engine/tensor/operand.hpp"

namespace assay::engine {

Tensor abs(const Tensor& x);
Tensor neg(const Tensor& x);
/// -1, 0 or 1, and 0 for NaN.
Tensor sign(const Tensor& x);
/// x / |x|, and 0 at 0. Unlike `sign`, it takes complex numbers.
Tensor sgn(const Tensor& x);
/// Booleans give i64.
Tensor square(const Tensor& x);

Tensor floor(const Tensor& x);
Tensor ceil(const Tensor& x);
/// To the nearest multiple of 10^-decimals, and at a tie to the even one.
Tensor round(const Tensor& x, std::int64_t decimals = 0);
Tensor trunc(const Tensor& x);
/// x - trunc(x)
Tensor frac(const Tensor& x);

// The rest give f32 for integers and booleans.

Tensor reciprocal(const Tensor& x);
Tensor sqrt(const Tensor& x);
Tensor rsqrt(const Tensor& x);

Tensor exp(const Tensor& x);
Tensor exp2(const Tensor& x);
Tensor expm1(const Tensor& x);
Tensor log(const Tensor& x);
Tensor log2(const Tensor& x);
Tensor log10(const Tensor& x);
Tensor log1p(const Tensor& x);

Tensor sin(const Tensor& x);
Tensor cos(const Tensor& x);
Tensor tan(const Tensor& x);
Tensor sinh(const Tensor& x);
Tensor cosh(const Tensor& x);
Tensor tanh(const Tensor& x);

Tensor asin(const Tensor& x);
Tensor acos(const Tensor& x);
Tensor atan(const Tensor& x);
Tensor asinh(const Tensor& x);
Tensor acosh(const Tensor& x);
Tensor atanh(const Tensor& x);

Tensor erf(const Tensor& x);
Tensor erfc(const Tensor& x);
Tensor erfinv(const Tensor& x);
/// log |Γ(x)|, and its derivative.
Tensor lgamma(const Tensor& x);
Tensor digamma(const Tensor& x);
/// The modified Bessel function of the first kind and of order 0.
Tensor i0(const Tensor& x);
Tensor sigmoid(const Tensor& x);
/// log(x / (1 - x)), after clamping x to [eps, 1 - eps]. A negative `eps` is none.
Tensor logit(const Tensor& x, const std::optional<Number>& eps = {});
/// sin(πx) / (πx), and 1 at 0.
Tensor sinc(const Tensor& x);

inline Tensor operator-(const Tensor& x) { return neg(x); }

}  // namespace assay::engine
