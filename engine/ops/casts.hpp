#pragma once

#include "assay/engine/tensor/promotion.hpp"

namespace assay::engine {

/// Copies nothing if `x` has that dtype already.
Tensor to(const Tensor& x, DType dtype);

/// `x` in its working dtype. A composite operator widens, computes, and casts back.
inline Tensor widen(const Tensor& x) { return to(x, working_dtype(x.dtype())); }

/// A fused kernel reads 16 bits as they are. Its rule should see f32.
inline Tensor widen_if_traced(const Tensor& x) { return x.is_traced() ? widen(x) : x; }

/// `x` in f64 or c128, where long sums and products are worked. Integers and booleans give f64.
inline Tensor widest(const Tensor& x) { return to(x, promote(x.dtype(), DType::f64)); }

/// The result dtype of a function such as exp.
constexpr DType inexact_dtype(DType dtype) { return is_inexact(dtype) ? dtype : DType::f32; }

/// A view. A real tensor is its own real part.
Tensor real(const Tensor& x);
/// A view. It refuses a real tensor.
Tensor imag(const Tensor& x);
Tensor conj(const Tensor& x);
/// The phase, in [-π, π]: π for a negative real number, and 0 for -0.
Tensor angle(const Tensor& x);
/// The parts broadcast, and are both f16, both f32 or both f64.
Tensor complex(const Tensor& real_part, const Tensor& imaginary_part);

}  // namespace assay::engine
