#pragma once

#include "assay/reference/scalar/tape.hpp"

namespace assay::reference {

/// The cast of `to` and of type promotion. An exact value is rounded to nearest and stays exact.
Scalar cast(Scalar x, DType dtype);

/// A cast to 16 bits that a kernel may leave out, since it works in f32 anyway.
Scalar cast_or_keep(Scalar x, DType dtype);

/// An f32 value as a kernel for a 16-bit dtype has it, which is unrounded.
Scalar as_worked_in(Scalar x, DType dtype);

/// A cast between inexact dtypes whose rounding counts as error. Derivatives cross dtypes by it.
Scalar convert(Scalar x, DType dtype);

}  // namespace assay::reference
