#pragma once

// Type promotion, PyTorch's or NumPy's, and which dtypes an operator takes.

#include <initializer_list>

#include "assay/reference/array/array.hpp"

namespace assay::reference {

/// The least dtype that holds both.
DType joint_dtype(DType a, DType b);

/// The same under the tape's conventions. NumPy widens a float until it holds the integers too.
DType joint_dtype(const Tape& tape, DType a, DType b);

/// The dtype that operands are cast to. Tensors with axes decide it. Tensors of rank 0, and after
/// them numbers, count only if they are of a higher category. In NumPy every tensor decides.
DType common_dtype(const std::vector<Array>& operands);

/// f32, or f64 in NumPy.
DType default_float(const Tape& tape);

/// Integers and booleans become f32, or in NumPy the least float that holds them.
DType inexact_dtype(const Tape& tape, DType dtype);

Array cast(const Array& x, DType dtype);
Array cast_or_keep(const Array& x, DType dtype);

/// Which dtypes an operator computes in. c32 is only stored, cast and moved; libraries differ on
/// the rest.
enum class Dtypes {
  any,
  numeric,       // not bool
  ordered,       // not complex
  real_numeric,  // neither
  integral,      // bool and integers
  integer,
  inexact,
  floating,
};

void require_dtype(DType dtype, Dtypes allowed);

/// For numbers that PyTorch converts with a range check, where libraries differ on overflow.
void specify_only_if_it_fits(const Array& operand, DType dtype);

/// A number or a tensor of rank 0, converted that way.
Scalar fill_value(const Array& value, DType dtype);

void require_same_dtype(const Array& a, const Array& b);

/// What sums and products give: i64 for integers and booleans.
inline DType total_dtype(DType dtype) { return is_inexact(dtype) ? dtype : DType::i64; }

}  // namespace assay::reference
