#pragma once

// Complex scalars taken apart and put together.

#include "assay/reference/scalar/tape.hpp"

namespace assay::reference {

/// A real scalar is its own real part.
Scalar real(Scalar z);
Scalar imag(Scalar z);
Scalar compose(Scalar re, Scalar im);
/// |z|²
Scalar squared_modulus(Scalar z);

/// The narrowest complex dtype whose parts hold a floating one.
DType complex_dtype(DType part);

}  // namespace assay::reference
