#pragma once

// The elementary functions of a complex number, from MPFR's real ones. Each is accurate relative to
// the modulus of its result, which is all that a disc needs. MPC also rounds each part on its own,
// and can take seconds where the parts differ widely in size; the tests hold these against it.

#include "assay/reference/scalar/real.hpp"

namespace assay::reference {

struct Complex {
  Real re, im;
};

namespace complex_formulas {

Complex exp(const Complex& z);
Complex expm1(const Complex& z);
Complex log(const Complex& z);
Complex log1p(const Complex& z);
Complex sqrt(const Complex& z);
Complex sinh(const Complex& z);
Complex cosh(const Complex& z);
Complex tanh(const Complex& z);
Complex sin(const Complex& z);
Complex cos(const Complex& z);
Complex tan(const Complex& z);
Complex asin(const Complex& z);
Complex acos(const Complex& z);
Complex atan(const Complex& z);
Complex asinh(const Complex& z);
Complex acosh(const Complex& z);
Complex atanh(const Complex& z);

}  // namespace complex_formulas
}  // namespace assay::reference
