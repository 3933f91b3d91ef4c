#pragma once

// Substitution and equality that respect the scope of type parameters. Both take a shared subtree
// once.

#include "assay/engine/solver/type.hpp"

namespace assay::engine::types {

/// Type variables and their replacements.
using Bindings = std::vector<std::pair<Type, Type>>;

/// Replaces free variables, all at once. A parameter that would capture a variable of a
/// replacement is renamed.
Type bind_variables(const Type& type, const Bindings& bindings);

enum class Free {
  /// A free variable, a hole or a size variable equals only itself.
  identical,
  /// They are paired one to one, as parameters are.
  paired,
};

bool alpha_equal(const Type& a, const Type& b, Free free = Free::identical);

}  // namespace assay::engine::types
