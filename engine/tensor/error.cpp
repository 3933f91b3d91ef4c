#include "assay/engine/tensor/error.hpp"

#include <string>

namespace assay::engine {

void refuse_call(std::string_view name, std::span<const Operand> operands, std::string_view cause) {
  std::string types;
  for (const Operand& operand : operands) {
    if (!types.empty()) types += ", ";
    types += operand.is_number() ? "number" : type_text(operand.dtype(), operand.tensor().shape());
  }
  throw Error(std::string(name) + "(" + types + "): " + std::string(cause));
}

void refuse_dtype(std::string_view name, std::span<const Operand> operands, DType dtype) {
  refuse_call(name, operands, "not defined for " + std::string(assay::name(dtype)));
}

}  // namespace assay::engine
