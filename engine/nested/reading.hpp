#pragma once

// The notation of kinds and values inside a longer text. Both throw NotationError.

#include "assay/core/notation/lexer.hpp"
#include "assay/engine/nested/nested.hpp"

namespace assay::engine {

Kind read_kind(notation::Lexer& lexer);
/// A full kind, `=` and the elements.
Nested read_nested(notation::Lexer& lexer);

}  // namespace assay::engine
