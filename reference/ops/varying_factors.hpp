#pragma once

// The results of qr, eigh and svd as functions of the matrix, so that the tape has their
// derivatives. `at` holds the true factors, with the signs to take. The matrix may have been moved
// by `rounding` times its size.

#include "assay/reference/array/rotations.hpp"

namespace assay::reference {

std::vector<Array> varying_qr(const Array& a, const Factors& at, Width rounding);
std::vector<Array> varying_eigh(const Array& a, const Factors& at, Width rounding);
std::vector<Array> varying_svd(const Array& a, const Factors& at, Width rounding);

}  // namespace assay::reference
