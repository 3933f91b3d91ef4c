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

inline Tensor operator+(const Operand& a, const Operand& b) { return add(a, b); }
inline Tensor operator-(const Operand& a, const Operand& b) { return sub(a, b); }
inline Tensor operator*(const Operand& a, const Operand& b) { return mul(a, b); }
inline Tensor operator/(const Operand& a, const Operand& b) { return div(a, b); }

}  // namespace assay::engine
