#include "assay/oracles/libtorch/memory.hpp"

#include <ATen/ops/empty.h>

#include "assay/core/storages.hpp"

namespace assay::oracles::libtorch {
namespace {

/// Another tensor on the same storage, which is no view to autograd.
at::Tensor laid_over(const at::Tensor& owner, const Literal& like) {
  at::Tensor tensor = at::empty({0}, owner.scalar_type());
  return tensor.set_(owner.storage(), like.layout.offset, like.shape, like.layout.strides);
}

}  // namespace

Values inputs_of(const Program& program) {
  Values values;
  for (const Input& input : program.inputs) {
    if (!is_shared(program.inputs, input)) {
      values[input.name] = to_tensor(input.literal);
      continue;
    }
    const at::Tensor owner = input.shares.empty() ? to_tensor(whole_storage(program.inputs, input))
                                                  : values.at(input.shares);
    values[input.name] = laid_over(owner, input.literal);
  }
  return values;
}

Aftermath aftermath_of(const Program& program, const Values& values) {
  Aftermath left;
  std::map<const void*, std::string> firsts;
  const auto note_alias = [&](const std::string& name) {
    if (values.at(name).numel() == 0) return;
    const auto [first, is_new] = firsts.emplace(values.at(name).storage().data(), name);
    if (!is_new) left.aliases[name] = first->second;
  };
  for (const Input& input : program.inputs) {
    note_alias(input.name);
    if (!input.shares.empty()) continue;
    left.finals[input.name] =
        to_literal(laid_over(values.at(input.name), whole_storage(program.inputs, input)));
  }
  for (const Step& step : program.steps) {
    if (step.is_derivative()) break;
    for (const std::string& name : step.results) {
      note_alias(name);
      left.finals[name] = to_literal(values.at(name));
    }
  }
  return left;
}

}  // namespace assay::oracles::libtorch
