#include "assay/mutants/call.hpp"

#include "assay/engine/program/run.hpp"

namespace assay::mutants {

Call::Call(Step step, const engine::Scope& scope, Implementation beneath)
    : step_(std::move(step)), beneath_(std::move(beneath)) {
  for (const std::string& name : step_.operands()) scope_.emplace(name, scope.at(name));
}

Tensors Call::operands() const {
  Tensors all;
  for (const std::string& name : step_.operands()) all.push_back(scope_.at(name));
  return all;
}

Call Call::with(std::string_view parameter, Argument argument) const {
  Call altered = *this;
  altered.step_.arguments[position_of(parameter)] = std::move(argument);
  return altered;
}

Call Call::with(std::string_view parameter, const Tensor& tensor) const {
  // No name in a program starts so.
  const std::string name = "#" + std::string(parameter);
  Call altered = with(parameter, Argument{Name{name}});
  altered.scope_.insert_or_assign(name, tensor);
  return altered;
}

Call Call::with_operands(const Map& map) const {
  Call altered = *this;
  for (auto& [name, tensor] : altered.scope_) {
    if (is_inexact(tensor.dtype())) tensor = map(tensor);
  }
  return altered;
}

Tensors Call::results() const {
  return beneath_ ? beneath_({step_, scope_}) : engine::run_operator(step_, scope_);
}

std::size_t Call::position_of(std::string_view parameter) const {
  return static_cast<std::size_t>(&step_.argument(parameter) - step_.arguments.data());
}

}  // namespace assay::mutants
