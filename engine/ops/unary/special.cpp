#include <numbers>

#include "assay/engine/kernels/special.hpp"
#include "assay/engine/ops/binary.hpp"
#include "assay/engine/ops/casts.hpp"
#include "assay/engine/ops/elementwise.hpp"
#include "assay/engine/ops/logic.hpp"
#include "assay/engine/ops/ternary.hpp"
#include "assay/engine/ops/unary.hpp"

namespace assay::engine {
namespace {

template <class Function>
Tensor special_function(std::string_view name, const Tensor& x, Function function,
                        Partial partial) {
  return Elementwise{name, Typing::inexact, on_reals(function), {std::move(partial)}}(x);
}

Tensor polygamma(int n, const Tensor& x) {
  return special_function(
      "digamma", x, [n](double a) { return special::polygamma(n, a); },
      [n](const Saved& s, const Tensor& d) { return d * polygamma(n + 1, s.inputs[0]); });
}

/// I₀' = I₁, and I₁' = I₀ - I₁/x, which near 0 is ½ + 3x²/16.
Tensor bessel(int order, const Tensor& x) {
  return special_function(
      "i0", x, [order](double a) { return special::bessel_i(order, a); },
      [order](const Saved& s, const Tensor& d) {
        const Tensor& at = s.inputs[0];
        if (order == 0) return d * bessel(1, at);
        const Tensor is_small = abs(at) < 1e-5;
        return d * where(is_small, 0.5 + 0.1875 * square(at),
                         bessel(0, at) - s.output / where(is_small, 1, at));
      });
}

}  // namespace

Tensor erfinv(const Tensor& x) {
  return special_function("erfinv", x, special::inverse_erf, [](const Saved& s, const Tensor& d) {
    return d * (exp(square(s.output)) / (2 * std::numbers::inv_sqrtpi));
  });
}

Tensor lgamma(const Tensor& x) {
  return special_function("lgamma", x, special::log_gamma,
                          [](const Saved& s, const Tensor& d) { return d * digamma(s.inputs[0]); });
}

Tensor digamma(const Tensor& x) { return polygamma(0, x); }
Tensor i0(const Tensor& x) { return bessel(0, x); }

}  // namespace assay::engine
