#pragma once

#include "assay/engine/autograd/tape.hpp"
#include "assay/engine/nested/target.hpp"

namespace assay::engine {

/// Makes each tensor a leaf of a tape.
class TapeTarget : public HandleTarget<Variable> {
 public:
  explicit TapeTarget(Tape start = {}) : tape_(std::move(start)) {}

  /// It owns every variable made so far.
  const Tape& tape() const { return tape_; }

 private:
  Variable adopt(const Tensor& tensor) override;

  Tape tape_;
};

Nested value_of(const NestedOf<Variable>& variables);

/// A value of the AD kind, with zeros where the loss does not depend on a variable.
Nested gradient_of(const Gradients& gradients, const NestedOf<Variable>& variables);

}  // namespace assay::engine
