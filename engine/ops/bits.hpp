#pragma once

#include "assay/engine/tensor/operand.hpp"

namespace assay::engine {

// These take integers, and all but the shifts take booleans.

Tensor bitwise_not(const Tensor& x);
Tensor bitwise_and(const Operand& a, const Operand& b);
Tensor bitwise_or(const Operand& a, const Operand& b);
Tensor bitwise_xor(const Operand& a, const Operand& b);
/// A count that is negative, or not less than the width, shifts every bit out.
Tensor bitwise_left_shift(const Operand& a, const Operand& b);
/// The same, and it keeps the sign.
Tensor bitwise_right_shift(const Operand& a, const Operand& b);

inline Tensor operator~(const Tensor& x) { return bitwise_not(x); }
inline Tensor operator&(const Operand& a, const Operand& b) { return bitwise_and(a, b); }
inline Tensor operator|(const Operand& a, const Operand& b) { return bitwise_or(a, b); }
inline Tensor operator^(const Operand& a, const Operand& b) { return bitwise_xor(a, b); }
inline Tensor operator<<(const Operand& a, const Operand& b) { return bitwise_left_shift(a, b); }
inline Tensor operator>>(const Operand& a, const Operand& b) { return bitwise_right_shift(a, b); }

}  // namespace assay::engine
