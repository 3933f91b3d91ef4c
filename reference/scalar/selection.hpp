#pragma once

// Scalars that are one of their operands. Where several could be, each partial is [0, 1].

#include <span>

#include "assay/reference/scalar/tape.hpp"

namespace assay::reference {

/// `winner`, whose place any of `rivals` may take if it is tied with it. The other rivals get a
/// partial of 0.
Scalar select_among(Scalar winner, std::span<const Scalar> rivals);
/// `winner`, with a partial of 0 for `ignored` even when the two are tied.
Scalar select_over(Scalar winner, Scalar ignored);

/// Whether an honest implementation could find the two equal.
bool may_tie(Scalar a, Scalar b);

/// The largest or smallest of at least one real scalar. NaN wins both ways.
Scalar largest(std::span<const Scalar> xs);
Scalar smallest(std::span<const Scalar> xs);
inline Scalar maximum(Scalar a, Scalar b) { return largest(std::array{a, b}); }
inline Scalar minimum(Scalar a, Scalar b) { return smallest(std::array{a, b}); }

}  // namespace assay::reference
