#include "assay/engine/ops/activations.hpp"

#include <numbers>

#include "assay/engine/kernels/rows.hpp"
#include "assay/engine/ops/binary.hpp"
#include "assay/engine/ops/casts.hpp"
#include "assay/engine/ops/elementwise.hpp"
#include "assay/engine/ops/logic.hpp"
#include "assay/engine/ops/reductions.hpp"
#include "assay/engine/ops/scans/along.hpp"
#include "assay/engine/ops/shape.hpp"
#include "assay/engine/ops/ternary.hpp"
#include "assay/engine/ops/unary.hpp"
#include "assay/engine/tensor/geometry.hpp"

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

/// In f32 it is PyTorch's formula, which cancels in the lower tail but is three times as fast.
Tensor normal_gelu(const Tensor& x) {
  static const Elementwise op{
      "gelu", Typing::inexact,
      on_elements<float>([](float a) {
        return a / 2 * (1 + lanes::erf(a * static_cast<float>(inverse_sqrt2)));
      }) | on_elements<double>([](double a) { return a * (lanes::erfc(a * -inverse_sqrt2) / 2); })};
  return op(x);
}

Tensor tanh_gelu(const Tensor& x) {
  const Tensor wide = widen(x);
  return to(wide * tanh_gate.probability(saturated(wide)), x.dtype());
}

/// The Jacobian diag(y) - y·yᵀ is symmetric.
Rule softmax_rule() {
  const auto product = [](const Saved& s, std::size_t, const Tensor& d) {
    if (!s.output.is_traced() && !d.is_traced()) return row_softmax_slope(s.output, d);
    return s.output * (d - sum(d * s.output, {-1}, true));
  };
  return {product, product, Saves::output};
}

/// With p = exp(y), the Jacobian is I - 1·pᵀ.
Rule log_softmax_rule() {
  return {.reverse = [](const Saved& s, std::size_t,
                        const Tensor& g) { return g - exp(s.output) * sum(g, {-1}, true); },
          .forward = [](const Saved& s, std::size_t,
                        const Tensor& t) { return t - sum(exp(s.output) * t, {-1}, true); },
          .saves = Saves::output};
}

Tensor normalised_along(const Call& call, std::int64_t dim, std::optional<DType> dtype,
                        Tensor (*kernel)(const Tensor&), const Rule& rule) {
  const Tensor& x = call.operands.front().tensor();
  const DType result = dtype.value_or(x.dtype());
  const Along along(call, x, dim);
  call.require_defined(is_floating(result), result);
  const Tensor rows = along.rows(widen_if_traced(to(x, result)));
  return to(along.restored(record(kernel(rows), {rows}, rule)), result);
}

/// `d` where `y` is positive or NaN, and 0 elsewhere.
Tensor relu_slope(const Tensor& y, const Tensor& d) {
  static const Elementwise op{
      "relu",
      Typing::inexact,
      on_reals([](auto a, auto t) { return a <= 0 ? 0 : t; }),
      {zero_partial, [](const Saved& s, const Tensor& t) { return relu_slope(s.inputs[0], t); }},
      Saves::other_inputs};
  return op(y.detached(), d);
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
      {[](const Saved& s, const Tensor& d) { return relu_slope(s.output, d); }},
      Saves::output};
  return op(x);
}

Tensor gelu(const Tensor& x, Approximation approximation) {
  Call{"gelu", {x}}.require_defined(is_floating(x.dtype()), x.dtype());
  const Gate gate = approximation == Approximation::none ? normal_gate : tanh_gate;
  const auto partial = [gate](const Saved& s, const Tensor& d) {
    const Tensor z = saturated(s.inputs[0]);
    return d * (gate.probability(z) + z * gate.density(z));
  };
  const Tensor y = (approximation == Approximation::none ? normal_gelu : tanh_gelu)(x.detached());
  return record(y, {x}, elementwise_rule({partial}, Saves::inputs));
}

Tensor softmax(const Tensor& x, std::int64_t dim, std::optional<DType> dtype) {
  return normalised_along({"softmax", {x}}, dim, dtype, row_softmax, softmax_rule());
}

Tensor log_softmax(const Tensor& x, std::int64_t dim, std::optional<DType> dtype) {
  return normalised_along({"log_softmax", {x}}, dim, dtype, row_log_softmax, log_softmax_rule());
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

Tensor glu(const Tensor& x, std::int64_t dim) {
  const Call call{"glu", {x}};
  call.require_defined(is_floating(x.dtype()), x.dtype());
  call.require(x.rank() > 0, "rank 0 has no axis");
  const std::int64_t half = x.shape()[axis_of(call, dim, x.rank())] / 2;
  const std::vector<Tensor> halves = split_with_sizes(widen(x), {half, half}, dim);
  return to(halves[0] * sigmoid(halves[1]), x.dtype());
}

Tensor prelu(const Tensor& x, const Tensor& slopes) {
  const Call call{"prelu", {x, slopes}};
  call.require_defined(is_floating(x.dtype()), x.dtype());
  call.require(x.dtype() == slopes.dtype(), "the dtypes differ");
  call.require(
      slopes.rank() <= 1 && (slopes.size() == 1 || (x.rank() > 1 && slopes.size() == x.shape()[1])),
      "it takes one slope, or one for each channel");
  Shape aligned(x.rank(), 1);
  if (slopes.size() != 1) aligned[1] = slopes.size();
  const Tensor wide = widen(x), is_positive = wide > 0;
  return to(where(is_positive, wide, reshape(widen(slopes), aligned) * where(is_positive, 0, wide)),
            x.dtype());
}

}  // namespace assay::engine
