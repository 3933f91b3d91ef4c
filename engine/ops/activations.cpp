#include "assay/engine/ops/activations.hpp"

#include <numbers>

#include "assay/engine/ops/binary.hpp"
#include "assay/engine/ops/casts.hpp"
#include "assay/engine/ops/elementwise.hpp"
#include "assay/engine/ops/logic.hpp"
#include "assay/engine/ops/reductions.hpp"
#include "assay/engine/ops/ternary.hpp"
#include "assay/engine/ops/unary.hpp"

namespace assay::engine {
namespace {

/// gelu(x) = x · P(x), for a distribution function P with density p.
struct Gate {
  Tensor (*probability)(const Tensor&);
  Tensor (*density)(const Tensor&);
};

constexpr double inverse_sqrt2 = std::numbers::sqrt2 / 2;
constexpr double normal_peak = std::numbers::inv_sqrtpi * inverse_sqrt2;

constexpr Gate normal_gate{[](const Tensor& x) { return 0.5 * erfc(x * -inverse_sqrt2); },
                           [](const Tensor& x) { return normal_peak * exp(-0.5 * x * x); }};

// (1 + tanh u) / 2 = sigmoid(2u), which does not cancel. 2u = √(8/π) · (x + 0.044715 x³).
constexpr double cubic = 0.044715;
Tensor logit_of(const Tensor& x) { return 4 * normal_peak * x * (1 + cubic * x * x); }

constexpr Gate tanh_gate{[](const Tensor& x) { return sigmoid(logit_of(x)); },
                         [](const Tensor& x) {
                           const Tensor logit = logit_of(x);
                           const Tensor slope = 4 * normal_peak * (1 + 3 * cubic * x * x);
                           return sigmoid(logit) * slope * sigmoid(-logit);
                         }};

/// Beyond 40 both gates are exactly 0 or 1 in f64, and powers of x could overflow.
Tensor saturated(const Tensor& x) { return clamp(x, -40, 40); }

/// The Jacobian diag(y) - y·yᵀ is symmetric.
Rule softmax_rule(std::int64_t dim) {
  const auto product = [dim](const Saved& s, std::size_t, const Tensor& d) {
    return s.output * (d - sum(d * s.output, {dim}, true));
  };
  return {product, product};
}

}  // namespace

Tensor relu(const Tensor& x) {
  static const Elementwise op{
      "relu",
      Typing::numeric,
      on_elements<std::int64_t, float, double>([](auto a) { return a < 0 ? 0 : a; }),
      {[](const Saved& s, const Tensor& d) { return where(le(s.inputs[0], 0), 0, d); }}};
  return op(x);
}

Tensor gelu(const Tensor& x, Approximation approximation) {
  Call{"gelu", {x}}.require_defined(is_floating(x.dtype()), x.dtype());
  const Gate gate = approximation == Approximation::none ? normal_gate : tanh_gate;
  const auto partial = [gate](const Saved& s, const Tensor& d) {
    const Tensor z = saturated(s.inputs[0]);
    return d * (gate.probability(z) + z * gate.density(z));
  };
  const Tensor wide = widen(x.detached());
  const Tensor y = to(wide * gate.probability(saturated(wide)), x.dtype());
  return record(y, {x}, elementwise_rule({partial}));
}

Tensor softmax(const Tensor& x, std::int64_t dim, std::optional<DType> dtype) {
  const Call call{"softmax", {x}};
  const DType result = dtype.value_or(x.dtype());
  axis_of(call, dim, x.rank());
  call.require_defined(is_floating(result), result);
  if (x.size() == 0) return to(x, result);

  const Tensor input = widen(to(x, result));
  const Tensor values = input.detached();
  const Tensor powers = exp(values - amax(values, {dim}, true));
  return to(record(powers / sum(powers, {dim}, true), {input}, softmax_rule(dim)), result);
}

}  // namespace assay::engine
