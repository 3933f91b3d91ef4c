#pragma once

#include <memory>
#include <string>
#include <vector>

#include "assay/oracles/backend.hpp"

namespace assay::oracles {
class Foresight;
}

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

  /// If set, steps keep to its restrictions and its conventions.
  std::shared_ptr<const oracles::Declaration> declaration;
  /// If set, it gets the truth of every operator step that is drawn.
  std::shared_ptr<oracles::Foresight> foresight;
  /// A program may end in a step that the reference does not model, where only a crash counts.
  bool has_gaps = false;

  /// The 8-bit floats, which only operators that take them get.
  std::vector<DType> storage_dtypes;

  /// In place of `max_elements`, for the few cases that have a real model's shapes.
  std::int64_t max_model_elements = 1 << 20;

  /// Every operator, dtype and mode.
  static Scope everything();
  /// The part that a back end declares.
  Scope within(const oracles::Declaration& backend) const;
};

}  // namespace assay::properties
