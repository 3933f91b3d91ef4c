#include "assay/engine/program/binding.hpp"

#include <algorithm>

#include "assay/engine/tensor/index.hpp"

namespace assay::engine {
namespace {

const Tensor& named(const Scope& scope, const std::string& name) {
  const auto found = scope.find(name);
  if (found == scope.end()) throw Error("no tensor is named " + name);
  return found->second;
}

}  // namespace

Tensor Passed::read(As<Tensor>) const { return named(scope, argument.as<Name>().text); }

Operand Passed::read(As<Operand>) const {
  if (argument.is<Number>()) return argument.as<Number>();
  return read(As<Tensor>{});
}

std::vector<Tensor> Passed::read(As<std::vector<Tensor>>) const {
  std::vector<Tensor> tensors;
  for (const std::string& name : argument.names()) tensors.push_back(named(scope, name));
  return tensors;
}

Shape Passed::read(As<Shape>) const {
  return argument.is<None>() ? Shape{} : argument.as_integers();
}

Index Passed::read(As<Index>) const {
  return Index::of(argument, [&](const std::string& name) { return named(scope, name); });
}

std::size_t Passed::choice_index() const {
  const auto& text = argument.as<std::string>();
  const auto found = std::ranges::find(parameter.choices, text);
  if (found == parameter.choices.end()) {
    throw Error(std::string(parameter.name) + " cannot be \"" + text + "\"");
  }
  return found - parameter.choices.begin();
}

}  // namespace assay::engine
