#pragma once

// The four operations on scalars, each with its rule. Integers wrap, and booleans are logic.

#include <span>

#include "assay/reference/scalar/tape.hpp"

namespace assay::reference {

/// The rule of whatever passes an operand on unchanged.
extern const Rule passes_through;

/// `bits` reduced modulo the size of an integer dtype; for booleans, whether any bit is set.
Scalar wrapped(Tape& tape, DType dtype, std::uint64_t bits);

/// Σ terms, added in any order. There is at least one term.
Scalar sum(std::span<const Scalar> terms);

Scalar operator+(Scalar a, Scalar b);
Scalar operator-(Scalar a);
Scalar operator-(Scalar a, Scalar b);
Scalar operator*(Scalar a, Scalar b);
Scalar operator/(Scalar a, Scalar b);
/// The IEEE quotient, which is exact when it can be. For use before floor or trunc.
Scalar ieee_quotient(Scalar a, Scalar b);

inline Scalar operator+(const Real& a, Scalar b) { return b.constant(a) + b; }
inline Scalar operator+(Scalar a, const Real& b) { return a + a.constant(b); }
inline Scalar operator-(const Real& a, Scalar b) { return b.constant(a) - b; }
inline Scalar operator-(Scalar a, const Real& b) { return a - a.constant(b); }
inline Scalar operator*(const Real& a, Scalar b) { return b.constant(a) * b; }
inline Scalar operator/(const Real& a, Scalar b) { return b.constant(a) / b; }
inline Scalar operator/(Scalar a, const Real& b) { return a / a.constant(b); }

/// `x` as a node of its own.
Scalar copy(Scalar x);
/// The value of `x` with no error and no derivative. For shifts that cancel, as in softmax.
Scalar fixed(Scalar x);
/// The value of `y` with another rule, where libraries do not differentiate its formula.
Scalar with_rule(Scalar y, Rule rule, std::span<const Scalar> operands);
/// Zero, with the error and the derivative of `x`.
Scalar change_in(Scalar x);
/// `x`, but nothing can be said of it. Its derivatives stay.
Scalar undetermined(Scalar x);
/// A value of which nothing can be said, nor of its derivatives with respect to `sources`.
Scalar unknown(DType dtype, std::span<const Scalar> sources);

Scalar conj(Scalar z);

}  // namespace assay::reference
