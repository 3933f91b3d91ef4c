#include "assay/reference/allowances/hooks.hpp"
#include "assay/reference/array/axes.hpp"
#include "assay/reference/array/broadcast.hpp"
#include "assay/reference/array/views.hpp"
#include "assay/reference/ops/elementwise.hpp"
#include "assay/reference/ops/families.hpp"
#include "assay/reference/ops/settings.hpp"
#include "assay/reference/scalar/arithmetic.hpp"
#include "assay/reference/scalar/choices.hpp"
#include "assay/reference/scalar/exponentials.hpp"
#include "assay/reference/scalar/functions.hpp"
#include "assay/reference/scalar/selection.hpp"

namespace assay::reference {
namespace {

Scalar relu(Scalar x) { return maximum(x, x.constant(0)); }

Scalar erf_gelu(Scalar x) { return (0.5 * x) * (1.0 + erf(sqrt(Real(0.5)) * x)); }

Scalar tanh_gelu(Scalar x) {
  const Real cubic = Real(44715) / Real(1e6);
  return (0.5 * x) * (1.0 + tanh(sqrt(2.0 / pi()) * (x + cubic * (x * x * x))));
}

Results gelu(const Call& call) {
  return unary(Dtypes::floating, call.choice("approximate") == "tanh" ? tanh_gelu : erf_gelu)(call);
}

template <Line (*of_line)(Scalars)>
Array along_dim(const Call& call) {
  const Array x = cast_or_keep(call.input(), call.dtype_or(call.input().dtype));
  require_dtype(x.dtype, Dtypes::floating);
  const std::int64_t axis = axis_of(call.integer("dim"), x.rank());
  return map_lines(x, axis, of_line);
}

Scalar negative_part(Scalar x) { return minimum(x, x.constant(0)); }
Scalar silu(Scalar x) { return x * sigmoid(x); }
Scalar mish(Scalar x) { return x * tanh(softplus(x)); }
Scalar logsigmoid(Scalar x) { return -softplus(-x); }
Scalar hardsigmoid(Scalar x) { return minimum(relu(x + 3.0), x.constant(6)) / 6.0; }
Scalar hardswish(Scalar x) { return x * hardsigmoid(x); }

Array floating_input(const Call& call) {
  require_dtype(call.input().dtype, Dtypes::floating);
  return call.input();
}

Array leaky_relu(const Call& call) {
  const Array input = floating_input(call);
  const Scalar slope = setting(call, "negative_slope", input.dtype);
  return map(input, [&](Scalar x) { return relu(x) + slope * negative_part(x); });
}

Array elu(const Call& call) {
  const Array input = floating_input(call);
  const Scalar alpha = setting(call, "alpha", input.dtype);
  return map(input, [&](Scalar x) { return relu(x) + alpha * expm1(negative_part(x)); });
}

/// At the threshold either piece may be taken, with its own slope: 1, or sigmoid(βx).
Scalar either_piece(Scalar x, Scalar beta) {
  const Scalar y = one_of({softplus(beta * x) / beta, x});
  constexpr Rule rule{[](Scalar y, std::size_t, Scalar t) {
    return one_of({t * sigmoid(y.operand(1) * y.operand(0)), t});
  }};
  return x.tape().assumptions().differentiates ? with_rule(y, rule, std::array{x, beta}) : y;
}

/// log(1 + exp(βx)) / β, but x where βx is past the threshold.
Array thresholded_softplus(const Call& call) {
  const Array input = floating_input(call);
  const Scalar beta = setting(call, "beta", input.dtype),
               threshold = setting(call, "threshold", input.dtype);
  if (beta.ball().is_zero() || beta.ball().may_be_zero()) throw NotModelled("a beta of 0");
  return map(input, [&](Scalar x) {
    const Scalar z = beta * x;
    const bool is_sharp = z.ball().is_exact() && threshold.ball().is_exact() &&
                          !call.tape.assumptions().differentiates;
    if (!is_sharp && may_tie(z, threshold)) return either_piece(x, beta);
    return z.centre() > threshold.centre() ? x : softplus(z) / beta;
  });
}

Array hardtanh(const Call& call) {
  const Array input = call.input();
  require_dtype(input.dtype, Dtypes::real_numeric);
  if (input.dtype == DType::u8) throw NotModelled("hardtanh of u8");
  const Scalar low = setting(call, "min_val", input.dtype),
               high = setting(call, "max_val", input.dtype);
  if (number_of(call, "min_val") > number_of(call, "max_val"))
    throw NotModelled("a min_val above max_val");
  return map(input, [&](Scalar x) { return minimum(maximum(x, low), high); });
}

Array softshrink(const Call& call) {
  const Array input = floating_input(call);
  const Scalar lambda = setting(call, "lambd", input.dtype);
  if (number_of(call, "lambd") < 0) throw NotModelled("a negative lambd");
  return map(input, [&](Scalar x) { return relu(x - lambda) + negative_part(x + lambda); });
}

/// a · sigmoid(b), of the two halves of an axis.
Array glu(const Call& call) {
  const Array x = floating_input(call);
  const std::int64_t axis = real_axis_of(call.integer("dim"), x), half = x.shape[axis] / 2;
  require(x.shape[axis] % 2 == 0, "glu.size", "axis {} of {} is odd", axis, x.type());
  return zip({sliced(x, axis, 0, half), sliced(x, axis, half, half)}, x.dtype,
             [](Scalars v) { return allow::gating(v[0] * sigmoid(v[1]), v[0], v[1]); });
}

/// A leaky relu, with one slope or one for each channel.
Array prelu(const Call& call) {
  const Array x = floating_input(call), slopes = tensor_like(call, "weight", x);
  const std::int64_t count = std::ssize(slopes.elements);
  require(slopes.rank() <= 1 && (count == 1 || (x.rank() > 1 && count == x.shape[1])),
          "weights.shape", "{} has no slope for each channel of {}", slopes.type(), x.type());
  specify_only_if_finite(slopes);
  return tabulate(x, x.shape, [&](const Index& at) {
    return relu(x(at)) + slopes.elements[count == 1 ? 0 : at[1]] * negative_part(x(at));
  });
}

}  // namespace

std::vector<Definition> activation_operators() {
  return {{"relu", unary(Dtypes::real_numeric, relu)},
          {"gelu", gelu},
          {"softmax", along_dim<softmax>},
          {"log_softmax", along_dim<log_softmax>},
          {"silu", unary(Dtypes::inexact, silu)},
          {"mish", unary(Dtypes::floating, mish)},
          {"logsigmoid", unary(Dtypes::floating, logsigmoid)},
          {"hardsigmoid", unary(Dtypes::floating, hardsigmoid)},
          {"hardswish", unary(Dtypes::floating, hardswish)},
          {"leaky_relu", leaky_relu},
          {"elu", elu},
          {"glu", glu},
          {"prelu", prelu},
          {"softplus", thresholded_softplus},
          {"hardtanh", hardtanh},
          {"softshrink", softshrink}};
}

}  // namespace assay::reference
