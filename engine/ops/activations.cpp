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

/// With p = exp(y), the Jacobian is I - 1·pᵀ.
Rule log_softmax_rule(std::int64_t dim) {
  return {.reverse = [dim](const Saved& s, std::size_t,
                           const Tensor& g) { return g - exp(s.output) * sum(g, {dim}, true); },
          .forward = [dim](const Saved& s, std::size_t,
                           const Tensor& t) { return t - sum(exp(s.output) * t, {dim}, true); }};
}

/// The input of an activation of floats, in its working dtype.
Tensor worked(std::string_view name, const Tensor& x) {
  Call{name, {x}}.require_defined(is_floating(x.dtype()), x.dtype());
  return widen(x);
}

Tensor smooth_ramp(const Tensor& x) {
  const Tensor z = x.detached();
  const auto partial = [](const Saved& s, const Tensor& d) { return d * sigmoid(s.inputs[0]); };
  return record(relu(z) + log1p(exp(-abs(z))), {x}, elementwise_rule({partial}));
}

Tensor hard_gate(const Tensor& x) { return clamp(x + 3, 0, 6) / 6; }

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

Tensor log_softmax(const Tensor& x, std::int64_t dim, std::optional<DType> dtype) {
  const Call call{"log_softmax", {x}};
  const DType result = dtype.value_or(x.dtype());
  axis_of(call, dim, x.rank());
  call.require_defined(is_floating(result), result);
  if (x.size() == 0) return to(x, result);

  const Tensor input = widen(to(x, result));
  const Tensor shifted = input.detached() - amax(input.detached(), {dim}, true);
  return to(record(shifted - log(sum(exp(shifted), {dim}, true)), {input}, log_softmax_rule(dim)),
            result);
}

Tensor silu(const Tensor& x) {
  Call{"silu", {x}}.require_defined(is_inexact(x.dtype()) && x.dtype() != DType::c32, x.dtype());
  const Tensor z = widen(x);
  return to(z * sigmoid(z), x.dtype());
}

Tensor mish(const Tensor& x) {
  const Tensor z = worked("mish", x);
  return to(z * tanh(smooth_ramp(z)), x.dtype());
}

Tensor logsigmoid(const Tensor& x) { return to(-smooth_ramp(-worked("logsigmoid", x)), x.dtype()); }

Tensor softplus(const Tensor& x, const Number& beta, const Number& threshold) {
  const Tensor z = worked("softplus", x);
  return to(where(z * beta > threshold, z, smooth_ramp(z * beta) / beta), x.dtype());
}

Tensor leaky_relu(const Tensor& x, const Number& negative_slope) {
  const Tensor z = worked("leaky_relu", x);
  return to(where(z > 0, z, z * negative_slope), x.dtype());
}

Tensor elu(const Tensor& x, const Number& alpha) {
  const Tensor z = worked("elu", x);
  return to(where(z > 0, z, expm1(where(z > 0, 0, z)) * alpha), x.dtype());
}

Tensor hardtanh(const Tensor& x, const Number& low, const Number& high) {
  Call{"hardtanh", {x}}.require_defined(x.dtype() != DType::boolean && !is_complex(x.dtype()),
                                        x.dtype());
  return to(clamp(x, low, high), x.dtype());
}

Tensor hardsigmoid(const Tensor& x) { return to(hard_gate(worked("hardsigmoid", x)), x.dtype()); }

Tensor hardswish(const Tensor& x) {
  const Tensor z = worked("hardswish", x);
  return to(z * hard_gate(z), x.dtype());
}

Tensor softshrink(const Tensor& x, const Number& lambda) {
  const Tensor z = worked("softshrink", x);
  const double bound = as_double(lambda);
  Call{"softshrink", {x}}.require(bound >= 0, "lambd is negative");
  return to(where(abs(z) <= bound, 0, z - sign(z.detached()) * bound), x.dtype());
}

}  // namespace assay::engine
