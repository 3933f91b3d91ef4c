#pragma once

#include <string>
#include <vector>

#include "assay/core/signature.hpp"

namespace assay::properties {

/// What generated programs may contain.
struct Scope {
  std::vector<const Signature*> operators;
  /// Masks and indices have their own dtypes, whatever is listed here.
  std::vector<DType> dtypes;
  std::vector<std::string> modes;
  /// Derivative steps are not counted.
  std::int64_t max_steps = 4;
  /// Of any one tensor.
  std::int64_t max_elements = 70000;

  /// Every operator, dtype and mode.
  static Scope everything();
};

}  // namespace assay::properties
