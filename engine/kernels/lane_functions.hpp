#pragma once

// lanes::f is std::f, which on floats in `each_lane` becomes glibc's vector function, good to 4
// ulps. Others, such as pow and log2, stay scalar, since their exact cases must come out exact.

#include <cmath>
#include <complex>

// Most of the vector functions came with glibc 2.35.
#if __GLIBC_PREREQ(2, 35)
#define ASSAY_IN_VECTORS [[gnu::simd("notinbranch")]]
#else
#define ASSAY_IN_VECTORS
#endif

// For a float, std::f calls a built-in that the attribute does not reach.
#define ASSAY_ON_LANES(NAME)                                 \
  extern "C" ASSAY_IN_VECTORS double NAME(double) noexcept;  \
  extern "C" ASSAY_IN_VECTORS float NAME##f(float) noexcept; \
  namespace assay::engine::lanes {                           \
  inline float NAME(float x) { return ::NAME##f(x); }        \
  auto NAME(auto x) { return std::NAME(x); }                 \
  }
// NOLINTBEGIN(readability-redundant-declaration)
ASSAY_ON_LANES(exp)
ASSAY_ON_LANES(expm1)
ASSAY_ON_LANES(log)
ASSAY_ON_LANES(log1p)
ASSAY_ON_LANES(sin)
ASSAY_ON_LANES(cos)
ASSAY_ON_LANES(tan)
ASSAY_ON_LANES(asin)
ASSAY_ON_LANES(acos)
ASSAY_ON_LANES(atan)
ASSAY_ON_LANES(sinh)
ASSAY_ON_LANES(cosh)
ASSAY_ON_LANES(tanh)
ASSAY_ON_LANES(asinh)
ASSAY_ON_LANES(acosh)
ASSAY_ON_LANES(atanh)
ASSAY_ON_LANES(erf)
ASSAY_ON_LANES(erfc)
// NOLINTEND(readability-redundant-declaration)
#undef ASSAY_ON_LANES
#undef ASSAY_IN_VECTORS
