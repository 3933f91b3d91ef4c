#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "assay/core/argument.hpp"

namespace assay {

/// What a parameter takes, and so which alternative its Argument holds.
enum class Takes {
  tensor,    // Name
  mask,      // Name of a boolean tensor
  operand,   // Name or Number
  tensors,   // List of Name; one name may be written bare
  number,    // Number
  integer,   // Number holding an integer
  dim,       // the same, counting axes
  integers,  // List of integers; one may be written bare
  dims,      // the same, counting axes
  lengths,   // one integer, or a List of them, which mean different things
  flag,      // Number holding a bool
  dtype,     // DType
  choice,    // std::string, one of `choices`
  index,     // List of integers, Slice, Ellipsis, None, bools, Name, and nested lists of numbers
};

struct Parameter {
  std::string_view name;
  Takes takes;
  /// The default. A parameter accepts None exactly when None is its default.
  std::optional<Argument> fallback;
  std::vector<std::string_view> choices;

  bool accepts_none() const { return fallback && fallback->is<None>(); }
};

/// Where an operator's first tensor gives ordinary results. The generator favours it.
enum class Domain { everywhere, positive, above_minus_one, above_one, within_one, zero_to_one };

enum class Family {
  unary,
  logic,
  bits,
  casts,
  binary,
  ternary,
  reductions,
  scans,
  shape,
  indexing,
  creation,
  products,
  activations,
  normalisation,
  layers,
  losses,
  linear_algebra,
};

/// An operator's name and parameters, in PyTorch's order and with its defaults.
struct Signature {
  std::string_view name;
  std::vector<Parameter> parameters;
  Domain domain = Domain::everywhere;
  Family family = Family::unary;

  std::optional<std::size_t> position_of(std::string_view parameter) const;
};

/// Every operator, family by family. The derivative steps are not among them.
std::span<const Signature> operators();

/// vjp(y, x, g) and jvp(y, x, t), which give one result for each x and each y respectively.
/// All three parameters are lists of names.
const Signature& vjp_signature();
const Signature& jvp_signature();

/// An operator or a derivative step, or null.
const Signature* find_signature(std::string_view name);

/// "sum(input, dim=None, keepdim=false, dtype=None)"
std::string signature_text(const Signature& signature);

}  // namespace assay
