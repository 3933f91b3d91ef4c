#pragma once

// Types as text. docs/types.md gives the grammar.

#include <string_view>

#include "assay/engine/solver/type.hpp"

namespace assay::engine::types {

/// The holes and the free type variables that a family of texts shares.
struct Names {
  std::map<std::string, Type> holes;
  std::map<std::string, Type> variables;
};

/// The types that follow each other in `text`, with spans that count from `start`.
/// Throws TypeError with the code `syntax` or `limit`.
Types parse_types(std::string_view text, Names& names, const Span& start = {"", 1, 1});
Type parse_type(std::string_view text, Names& names);

/// Different variables get different names. Past `most` characters, the text ends in "...".
std::string type_text(const Type& type, std::size_t most = std::size_t{1} << 20);

}  // namespace assay::engine::types
