#pragma once

#include "assay/engine/autograd/walk.hpp"
#include "assay/engine/program/binding.hpp"

namespace assay::mutants {

using engine::Tensor;
using engine::Tensors;
using Map = std::function<Tensor(const Tensor&)>;

class Call;
using Implementation = std::function<Tensors(const Call&)>;

/// One step with its tensors, which a mutant may alter before the engine runs it.
class Call {
 public:
  /// `beneath` stands in for the engine, if it is given.
  Call(Step step, const engine::Scope& scope, Implementation beneath = {});

  template <class T = Tensor>
  T get(std::string_view parameter) const {
    return engine::read_argument<T>(step_, position_of(parameter), scope_);
  }
  double number(std::string_view parameter) const { return as_double(get<Number>(parameter)); }
  bool has(std::string_view parameter) const { return !step_.argument(parameter).is<None>(); }
  /// The first argument.
  Tensor x() const { return get(step_.op->parameters.front().name); }
  Tensors operands() const;

  Call with(std::string_view parameter, Argument argument) const;
  Call with(std::string_view parameter, const Tensor& tensor) const;
  /// Maps the floating and complex operands.
  Call with_operands(const Map& map) const;

  /// What the engine gives.
  Tensors results() const;
  Tensor y() const { return results().front(); }

 private:
  std::size_t position_of(std::string_view parameter) const;

  Step step_;
  engine::Scope scope_;
  Implementation beneath_;
};

}  // namespace assay::mutants
