#pragma once

// The common forms of a derivative rule.

#include "assay/engine/autograd/node.hpp"

namespace assay::engine {

/// d · ∂y/∂x for one input x of an elementwise operator.
using Partial = std::function<Tensor(const Saved&, const Tensor& d)>;

/// Serves both directions with one partial for each input, conjugated in reverse. The partials
/// see 16-bit tensors in f32.
Rule elementwise_rule(std::vector<Partial> partials, Saves saves = Saves::everything);

/// The partials of y = x and of a piecewise constant y.
Tensor unit_partial(const Saved& saved, const Tensor& d);
Tensor zero_partial(const Saved& saved, const Tensor& d);

/// A linear operator of one input is its own tangent rule, and its adjoint is the reverse rule.
template <class Apply, class Adjoint>
Rule linear_rule(Apply apply, Adjoint adjoint) {
  return {.reverse = [adjoint = std::move(adjoint)](const Saved&, std::size_t,
                                                    const Tensor& g) { return adjoint(g); },
          .forward = [apply = std::move(apply)](const Saved&, std::size_t,
                                                const Tensor& t) { return apply(t); },
          .saves = Saves::nothing};
}

/// For an operator that only casts or broadcasts, which the walk does and undoes by itself.
const SharedRule& identity_rule();

}  // namespace assay::engine
