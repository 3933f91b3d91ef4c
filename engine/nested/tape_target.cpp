#include "assay/engine/nested/tape_target.hpp"

#include "assay/engine/ops/creation.hpp"

namespace assay::engine {

Variable TapeTarget::adopt(const Tensor& tensor) {
  const Recorded recorded = tape_.leaf(tensor);
  tape_ = recorded.tape;
  return recorded.variable;
}

Nested value_of(const NestedOf<Variable>& variables) {
  Tensors tensors;
  for (const Variable& variable : variables.tensors()) tensors.push_back(variable.value());
  return {variables.kind(), std::move(tensors)};
}

Nested gradient_of(const Gradients& gradients, const NestedOf<Variable>& variables) {
  Tensors tensors;
  for (const Variable& variable : variables.tensors()) {
    const std::optional<Tensor> found = gradients.of(variable);
    if (is_inexact(variable.value().dtype()))
      tensors.push_back(found ? *found : zeros_like(variable.value()));
  }
  return {ad(variables.kind()), std::move(tensors)};
}

}  // namespace assay::engine
