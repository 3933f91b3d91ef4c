#pragma once

#include "assay/core/notation/lexer.hpp"

namespace assay::notation {

/// Reads what follows "name:", which is a type, a layout and values.
Input read_input(Lexer& lexer, std::string name);

}  // namespace assay::notation
