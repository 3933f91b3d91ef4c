#pragma once

#include "assay/core/notation/lexer.hpp"
#include "assay/core/outline.hpp"

namespace assay::notation {

/// Reads what follows "name:", which is a type, a layout and values. A loaded file is relative
/// to `folder`.
Input read_input(Lexer& lexer, std::string name, const std::filesystem::path& folder);

/// Reads the same, and keeps the type alone.
DeclaredInput read_input_type(Lexer& lexer, const Token& name, const std::filesystem::path& folder);

/// Throws if the input does not fit the storage that it says it shares.
void add_input(std::vector<Input>& inputs, Input input, Position where);

}  // namespace assay::notation
