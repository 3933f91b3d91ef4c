#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "assay/core/argument.hpp"
#include "assay/core/literal.hpp"
#include "assay/core/signature.hpp"

namespace assay {

/// A place in a case file, counted from 1. It is 0:0 in a generated program, and never affects
/// equality.
struct Position {
  int line = 0;
  int column = 0;
  bool operator==(const Position&) const { return true; }
};

struct Input {
  std::string name;
  Literal literal;
  /// The file gave no value: `literal` holds zeros until they are drawn from the seed.
  bool awaits_values = false;
  /// An earlier input on whose storage this one lies, if there is one.
  std::string shares;

  /// The first input on its storage.
  const std::string& owner() const { return shares.empty() ? name : shares; }

  bool operator==(const Input&) const = default;
};

struct Step {
  std::vector<std::string> results;
  const Signature* op = nullptr;
  /// One for each parameter of `op`, in order, with defaults filled in.
  std::vector<Argument> arguments;
  Position position;
  /// It writes its result into its first argument, as `mul_` does.
  bool is_in_place = false;
  /// The tensor that it writes its result into, if `out=` names one.
  std::string out;

  bool writes() const { return is_in_place || !out.empty(); }
  /// The tensor that it writes.
  const std::string& target() const {
    return is_in_place ? arguments.front().as<Name>().text : out;
  }
  const Argument& argument(std::string_view parameter) const;
  /// Every name that the step reads.
  std::vector<std::string> operands() const;
  bool is_derivative() const { return op == &vjp_signature() || op == &jvp_signature(); }

  bool operator==(const Step&) const = default;
};

/// Every name is defined once, before it is read.
struct Program {
  std::vector<Input> inputs;
  std::vector<Step> steps;
  std::vector<std::string> outputs;
  /// The inputs of the calls that a compiled program had before this one, under the same names.
  std::vector<std::vector<Input>> earlier_calls;

  bool writes() const;
  const Input* find_input(std::string_view name) const;

  bool operator==(const Program&) const = default;
};

/// The steps that a derivative step differentiates, in order: those that depend on its x and that
/// its y depends on. In a program that writes, they are all the steps before it.
std::vector<std::size_t> differentiated_steps(const Program& program, std::size_t derivative);

inline constexpr std::array all_modes{"value", "vjp", "jvp", "vjp.vjp", "vjp.jvp", "jvp.jvp"};

/// "value", "vjp", "jvp", "vjp.vjp", ...: a step's derivatives, from the outside in.
std::string mode_of(const Program& program, std::size_t step);

/// The operators that a step puts to the test: its own, or those that it differentiates.
std::vector<const Signature*> operators_of(const Program& program, std::size_t step);

}  // namespace assay
