#pragma once

// Special functions of one double, most of them Eigen's.

namespace assay::engine::special {

double log_gamma(double x);
/// The n-th derivative of digamma.
double polygamma(int n, double x);
/// Of order 0 or 1.
double bessel_i(int order, double x);
double inverse_erf(double x);

}  // namespace assay::engine::special
