#pragma once

// Kinds and nested values as text. What is printed reads back the same, but for a NaN's bits.

#include <iosfwd>

#include "assay/engine/nested/nested.hpp"

namespace assay::engine {

/// "R1((f32, X[2,_](i8)))"
Kind parse_kind(std::string_view text);
/// A full kind and its elements: "R[~2]((f32, unit)) = [(0.5,u),(1.5,u)]"
Nested parse_nested(std::string_view text);

std::string to_string(const Nested& value);
std::ostream& operator<<(std::ostream& out, const Kind& kind);
std::ostream& operator<<(std::ostream& out, const Nested& value);

}  // namespace assay::engine
