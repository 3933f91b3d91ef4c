#pragma once

// To and from the AD kind, and gradients that have the structure of their argument.

#include <functional>

#include "assay/engine/nested/nested.hpp"

namespace assay::engine {

/// Keeps the floating and complex leaves, and puts `unit` in place of the others.
Nested to_ad(const Nested& value);
/// The same, for a value that must have the full kind `kind`.
Nested to_ad(const Kind& kind, const Nested& value);
/// From a value of `ad(kind)` to one of the full kind `kind`, with zeros in the other leaves.
Nested from_ad(const Kind& kind, const Nested& derivative);

struct NestedGradient {
  Tensor value;
  /// It has the kind `ad(x.kind())`.
  Nested gradient;
};

/// `f` gives one real floating number. The results are traced only if they depend on a tensor that
/// was traced before the call, so calls nest.
NestedGradient nested_value_and_grad(const std::function<Tensor(const Nested&)>& f,
                                     const Nested& x);

// As templates, these never try a generic lambda that is meant for tensors on a nested value.

template <class Function>
NestedGradient value_and_grad(const Function& f, const Nested& x) {
  return nested_value_and_grad(f, x);
}

template <class Function>
Nested grad(const Function& f, const Nested& x) {
  return nested_value_and_grad(f, x).gradient;
}

}  // namespace assay::engine
