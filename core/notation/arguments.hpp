#pragma once

#include "assay/core/notation/lexer.hpp"

namespace assay::notation {

/// An argument before it meets its parameter. A dtype is still a Name.
struct WrittenArgument {
  /// Empty for a positional argument.
  std::string_view keyword;
  Position position;
  Argument argument;
  /// Each name in it, with its place.
  std::vector<Token> mentions;
};

struct Call {
  std::string_view op;
  std::vector<WrittenArgument> arguments;
};

bool at_list(const Lexer& lexer);
/// By assay's name for it, or by one of PyTorch's.
std::optional<DType> dtype_spelled(std::string_view text);
DType known_dtype(std::string_view text, Position where);

/// Reads "value" or "keyword=value".
WrittenArgument read_argument(Lexer& lexer);
/// Reads the brackets of a subscript as a list.
WrittenArgument read_index(Lexer& lexer);

}  // namespace assay::notation
