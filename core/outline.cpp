#include "assay/core/outline.hpp"

namespace assay {

Outline Outline::of(const Program& program) {
  Outline outline{.steps = program.steps, .outputs = program.outputs};
  for (const Input& input : program.inputs) {
    DeclaredInput& declared =
        outline.inputs.emplace_back(DeclaredInput{input.name, input.literal.dtype});
    for (const std::int64_t size : input.literal.shape) declared.sizes.push_back({size});
  }
  return outline;
}

}  // namespace assay
