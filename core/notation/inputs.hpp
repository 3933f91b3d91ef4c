#pragma once

#include "assay/core/notation/lexer.hpp"

namespace assay::notation {

/// Reads what follows "name:", which is a type, a layout and values. A loaded file is relative
/// to `folder`.
Input read_input(Lexer& lexer, std::string name, const std::filesystem::path& folder);

}  // namespace assay::notation
