#pragma once

// An opaque function of tensors, with its derivatives.

#include <functional>

#include "assay/oracles/backend.hpp"

namespace assay::gradcheck {

using Tensors = std::vector<Literal>;

/// One tensor among a function's arguments.
struct Leaf {
  /// Such as "params['l1']['w']".
  std::string path;
  Literal value;
  /// Whether its derivative is checked.
  bool wrt = false;
};

using Leaves = std::vector<Leaf>;

struct Call {
  /// "value", "vjp", "jvp" or "vjp.vjp".
  std::string_view mode;
  Leaves inputs;
  /// The cotangents of the outputs, or the tangents of the `wrt` inputs.
  Tensors directions;
  /// In "vjp.vjp", those of the inner vjp. The directions then belong to its gradients.
  Tensors cotangents;
  /// Asks for `names` and `modified_inputs` too.
  bool describe = false;
  /// In "value", asks for the exact outputs too.
  bool wants_all = false;
};

struct Answer {
  /// The inexact ones alone. In "vjp.vjp", the inner gradients.
  Tensors outputs;
  /// In "vjp.vjp", those of the `wrt` inputs and then of the inner cotangents.
  Tensors derivatives;
  std::vector<std::string> names;
  std::vector<std::size_t> modified_inputs;
  std::optional<oracles::Stop> stop;
};

using Function = std::function<Answer(const Call&)>;

/// Thrown by a function that may not be called any more.
struct OutOfBudget : std::exception {};

/// The function cannot be checked as it was given.
struct BadFunction : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace assay::gradcheck
