#pragma once

// Derivatives of plain functions. A result is traced only if it depends on a tensor that was traced
// before the call, so calls nest and the outermost leaves no history behind.

#include <functional>

#include "assay/engine/autograd/walk.hpp"

namespace assay::engine {

using TensorFunction = std::function<Tensor(const Tensor&)>;
using TensorsFunction = std::function<Tensor(const Tensors&)>;

struct ValueAndDerivative {
  Tensor value;
  Tensor derivative;
};

struct ValueAndGradients {
  Tensor value;
  /// One for each argument.
  Tensors gradients;
};

/// `f` gives one real floating number.
ValueAndDerivative value_and_grad(const TensorFunction& f, const Tensor& x);
ValueAndGradients value_and_grad(const TensorsFunction& f, const Tensors& x);
Tensor grad(const TensorFunction& f, const Tensor& x);
Tensors grad(const TensorsFunction& f, const Tensors& x);

/// f(x), and the cotangent of x for the cotangent `g` of f(x).
ValueAndDerivative vjp(const TensorFunction& f, const Tensor& x, const Tensor& g);
ValueAndGradients vjp(const TensorsFunction& f, const Tensors& x, const Tensor& g);

/// f(x), and its tangent for the tangent `t` of x.
ValueAndDerivative jvp(const TensorFunction& f, const Tensor& x, const Tensor& t);
ValueAndDerivative jvp(const TensorsFunction& f, const Tensors& x, const Tensors& t);

/// ∂f(x)[i]/∂x[j] at [i..., j...], in the dtype that x and f(x) promote to. Both must be real.
Tensor jacobian(const TensorFunction& f, const Tensor& x);

/// The Hessian of `f` times `v`, by forward over reverse.
Tensor hvp(const TensorFunction& f, const Tensor& x, const Tensor& v);

}  // namespace assay::engine
