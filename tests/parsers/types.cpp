#include "assay/engine/solver/diagnostic.hpp"
#include "assay/engine/solver/notation.hpp"
#include "target.hpp"

bool parse(std::string_view bytes) {
  namespace types = assay::engine::types;
  try {
    types::Names names;
    for (const types::Type& type : types::parse_types(bytes, names))
      require(!type_text(type).empty());
    return true;
  } catch (const types::TypeError&) {
    return false;
  }
}
