#pragma once

#include <optional>

#include "assay/engine/tensor/operand.hpp"

namespace assay::engine {

enum class Rounding { trunc, floor };

/// a + alpha · b
Tensor add(const Operand& a, const Operand& b, const Number& alpha = std::int64_t{1});
/// a - alpha · b
Tensor sub(const Operand& a, const Operand& b, const Number& alpha = std::int64_t{1});
Tensor mul(const Operand& a, const Operand& b);
/// Without rounding, integers and booleans give f32.
Tensor div(const Operand& a, const Operand& b, std::optional<Rounding> rounding = {});
/// Has the sign of `b`.
Tensor remainder(const Operand& a, const Operand& b);
/// Has the sign of `a`.
Tensor fmod(const Operand& a, const Operand& b);
/// The quotient, rounded down.
Tensor floor_divide(const Operand& a, const Operand& b);

/// An integer refuses a negative host number for its exponent. In a tensor one truncates the power.
Tensor pow(const Operand& base, const Operand& exponent);
/// x · 2^exponent. An integer exponent leaves the dtype of an inexact `x` as it is.
Tensor ldexp(const Tensor& x, const Operand& exponent);
/// log(eᵃ + eᵇ)
Tensor logaddexp(const Operand& a, const Operand& b);
/// a · log(b), and 0 where `a` is 0 and `b` is not NaN.
Tensor xlogy(const Operand& a, const Operand& b);

/// The angle of the point (x, y).
Tensor atan2(const Operand& y, const Operand& x);
Tensor hypot(const Operand& a, const Operand& b);
Tensor copysign(const Operand& magnitude, const Operand& sign_source);

// At a tie each operand gets half of the derivative.

/// NaN propagates.
Tensor maximum(const Operand& a, const Operand& b);
Tensor minimum(const Operand& a, const Operand& b);
/// NaN gives way to a number.
Tensor fmax(const Operand& a, const Operand& b);
Tensor fmin(const Operand& a, const Operand& b);

inline Tensor operator+(const Operand& a, const Operand& b) { return add(a, b); }
inline Tensor operator-(const Operand& a, const Operand& b) { return sub(a, b); }
inline Tensor operator*(const Operand& a, const Operand& b) { return mul(a, b); }
inline Tensor operator/(const Operand& a, const Operand& b) { return div(a, b); }
/// As in Python, it has the sign of `b`.
inline Tensor operator%(const Operand& a, const Operand& b) { return remainder(a, b); }

// Tensors are immutable, so these give the variable a new tensor and leave its copies alone.
inline Tensor& operator+=(Tensor& a, const Operand& b) { return a = add(a, b); }
inline Tensor& operator-=(Tensor& a, const Operand& b) { return a = sub(a, b); }
inline Tensor& operator*=(Tensor& a, const Operand& b) { return a = mul(a, b); }
inline Tensor& operator/=(Tensor& a, const Operand& b) { return a = div(a, b); }

}  // namespace assay::engine
