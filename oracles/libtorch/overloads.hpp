#pragma once

// Calls to ATen by name, with the overload chosen from the arguments.

#include <algorithm>
#include "assay/core/argument.hpp"
#include "assay/oracles/libtorch/tensors.hpp"

namespace assay::oracles::libtorch {

struct NamedArgument {
  std::string_view name;
  Argument value;
  /// An overload that lacks this parameter will do.
  bool is_default = false;
};

struct Call {
  /// Without "aten::".
  std::string_view function;
  /// "input" also names ATen's "self".
  std::vector<NamedArgument> arguments;
  /// Whether it is for an overload that writes to an argument.
  bool writes = false;

  bool has_out() const { return std::ranges::count(arguments, "out", &NamedArgument::name) > 0; }

  /// The argument of this name, which must exist.
  NamedArgument& at(std::string_view name);
};

bool aten_has(std::string_view function);

/// Calls the overload that takes these names and kinds. Throws c10::NotImplementedError if this
/// libtorch has none.
Tensors call_aten(const Call& call, const Values& values);

}  // namespace assay::oracles::libtorch
