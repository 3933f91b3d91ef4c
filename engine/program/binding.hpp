#pragma once

// Calls an operator's C++ function with a step's arguments.

#include <functional>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "assay/engine/program/run.hpp"
#include "assay/engine/tensor/error.hpp"

namespace assay::engine {

/// One argument of a step. Each `read` converts it to one type of C++ parameter.
struct Passed {
  const Argument& argument;
  const Parameter& parameter;
  const Scope& scope;

  template <class T>
  using As = std::type_identity<T>;

  Tensor read(As<Tensor>) const;
  Operand read(As<Operand>) const;
  std::vector<Tensor> read(As<std::vector<Tensor>>) const;
  /// None is the empty list.
  Shape read(As<Shape>) const;
  Number read(As<Number>) const { return argument.as<Number>(); }
  std::int64_t read(As<std::int64_t>) const { return argument.as_integer(); }
  bool read(As<bool>) const { return argument.as_flag(); }
  std::string_view read(As<std::string_view>) const { return argument.as<std::string>(); }
  Index read(As<Index>) const;
  Argument read(As<Argument>) const { return argument; }
  DType read(As<DType>) const { return argument.as<DType>(); }

  /// The enumerators are in the order of the parameter's choices.
  template <class Choice>
    requires std::is_enum_v<Choice>
  Choice read(As<Choice>) const {
    return static_cast<Choice>(choice_index());
  }

  template <class T>
  std::optional<T> read(As<std::optional<T>>) const {
    if (argument.is<None>()) return std::nullopt;
    return read(As<T>{});
  }

  std::size_t choice_index() const;
};

template <class T>
T read_argument(const Step& step, std::size_t position, const Scope& scope) {
  const Passed passed{step.arguments.at(position), step.op->parameters.at(position), scope};
  return passed.read(std::type_identity<T>{});
}

/// An operator's name and its function, whose parameters are in the order of its signature.
/// The function returns a tensor or a vector of them.
struct Binding {
  template <class Result, class... Parameters>
  Binding(std::string_view op, Result (*function)(Parameters...))
      : name(op), run([function](const Step& step, const Scope& scope) {
          return call(function, step, scope, std::index_sequence_for<Parameters...>{});
        }) {}

  std::string_view name;
  std::function<std::vector<Tensor>(const Step&, const Scope&)> run;

 private:
  template <class Result, class... Parameters, std::size_t... position>
  static std::vector<Tensor> call(Result (*function)(Parameters...), const Step& step,
                                  const Scope& scope, std::index_sequence<position...>) {
    return {function(read_argument<std::decay_t<Parameters>>(step, position, scope)...)};
  }
};

using Bindings = std::vector<Binding>;

}  // namespace assay::engine
