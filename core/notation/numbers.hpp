#pragma once

#include "assay/core/notation/lexer.hpp"

namespace assay::notation {

bool at_number(const Lexer& lexer);

/// A number in the category that it is written in: true, 2, 2.0 or 2+0j.
Number read_number(Lexer& lexer);
/// A number as an element of `dtype`. Floats round to nearest, and anything else must fit.
Number read_element(Lexer& lexer, DType dtype);
/// `wanted` names the integer in an error: "a size".
std::int64_t read_integer(Lexer& lexer, std::string_view wanted);

}  // namespace assay::notation
