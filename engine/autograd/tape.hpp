#pragma once

#include <concepts>
#include <memory>
#include <optional>

#include "assay/engine/autograd/functions.hpp"

namespace assay::engine {

struct TapeEntry;
struct Recorded;
class Gradients;

/// A tensor at a numbered place on a tape. It belongs to the tape that was returned with it and
/// to those derived from that one.
class Variable {
 public:
  std::int64_t number() const;
  /// Untraced.
  Tensor value() const;

 private:
  friend class Tape;
  explicit Variable(std::shared_ptr<TapeEntry> entry) : entry_(std::move(entry)) {}

  std::shared_ptr<TapeEntry> entry_;
};

/// An immutable history of leaves and operations. Copying and extending one take constant time,
/// and every operation refuses a variable that does not belong to it.
class Tape {
 public:
  /// The next free number.
  std::int64_t size() const;
  /// Takes logarithmic time.
  bool owns(const Variable& variable) const;

  Recorded leaf(const Tensor& value) const;

  /// Records `operation` of the variables' tensors under one number, however it is composed.
  template <class Operation, std::same_as<Variable>... Variables>
  Recorded apply(const Operation& operation, const Variables&... variables) const;

  /// The same for a number of variables that is known only at run time.
  Recorded apply_to_list(const TensorsFunction& operation,
                         const std::vector<Variable>& variables) const;

  /// The gradients of the sum of `loss`.
  Gradients backward(const Variable& loss) const;
  /// Records the gradient of the sum of `loss` with respect to `x`, for higher derivatives.
  Recorded gradient(const Variable& loss, const Variable& x) const;

 private:
  friend class Gradients;

  const Tensor& tensor_of(const Variable& variable) const;
  Recorded extended(const Tensor& value) const;

  std::shared_ptr<TapeEntry> last_;
};

struct Recorded {
  Tape tape;
  Variable variable;
};

class Gradients {
 public:
  /// Absent if the loss does not depend on `variable`.
  std::optional<Tensor> of(const Variable& variable) const;

 private:
  friend class Tape;
  Gradients(Tape tape, Derivatives found) : tape_(std::move(tape)), found_(std::move(found)) {}

  Tape tape_;
  Derivatives found_;
};

template <class Operation, std::same_as<Variable>... Variables>
Recorded Tape::apply(const Operation& operation, const Variables&... variables) const {
  return extended(operation(tensor_of(variables)...));
}

/// Feeds one layer's tape and variable to the next. An Error in `previous` skips `layer`.
template <std::invocable<Tape, Variable> Layer>
Recorded sequence(const Recorded& previous, const Layer& layer) {
  return layer(previous.tape, previous.variable);
}

}  // namespace assay::engine
