#include "assay/engine/tensor/error.hpp"

#include <string>

namespace assay::engine {

void Call::refuse(std::string_view cause) const {
  std::string types;
  for (const Operand& operand : operands) {
    if (!types.empty()) types += ", ";
    types += operand.is_number() ? "number" : type_text(operand.dtype(), operand.tensor().shape());
  }
  throw Error(std::string(name) + "(" + types + "): " + std::string(cause));
}

void Call::require_defined(bool defined, DType dtype) const {
  if (!defined) refuse("not defined for " + std::string(assay::name(dtype)));
}

}  // namespace assay::engine
