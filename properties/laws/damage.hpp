#pragma once

// Ways to damage a program of one valid step. The result may happen to be valid still.

#include "assay/core/program.hpp"
#include "assay/properties/generate/random.hpp"
#include "assay/properties/generate/scope.hpp"

namespace assay::properties {

struct Damage {
  /// Whether an operator has anything to damage in this way.
  bool (*suits)(const Signature&);
  void (*apply)(Random&, const Scope&, Program&);
};

/// One size or rank of an input, or one size that an argument states.
Damage shape_damage();
/// One dim, put out of range or repeated.
Damage dim_damage();
/// One position, in an argument or in an index tensor, or the form of a subscript.
Damage index_damage();
/// The dtype of one input.
Damage dtype_damage();

}  // namespace assay::properties
