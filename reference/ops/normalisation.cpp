#include "assay/reference/array/axes.hpp"
#include "assay/reference/array/broadcast.hpp"
#include "assay/reference/ops/elementwise.hpp"
#include "assay/reference/ops/families.hpp"
#include "assay/reference/ops/settings.hpp"
#include "assay/reference/scalar/arithmetic.hpp"
#include "assay/reference/scalar/functions.hpp"

namespace assay::reference {
namespace {

Array reshaped(Array x, Shape shape) {
  x.shape = std::move(shape);
  return x;
}

Array mean_over(const Array& x, const Shape& dims) {
  return reduce(x, Reduction::over(x, dims, true), x.dtype,
                [&](Scalars group) { return average(x, group, std::ssize(group)); });
}

Array squares(const Array& x) {
  return map(x, [](Scalar each) { return each * each; });
}

Scalar epsilon(const Call& call, const Array& x) {
  // rms_norm's default is the machine epsilon of the dtype that it works in.
  if (!call.has("eps")) return x.constant(x.dtype == DType::f64 ? 0x1p-52 : 0x1p-23);
  if (!(number_of(call, "eps") > 0)) throw Unspecified("an eps that is not positive");
  return setting(call, "eps", x.dtype);
}

/// 1 / sqrt(x). Backward passes cube it, so there its cube is a value on the way.
Scalar inverse_root(Scalar x) {
  const Scalar y = 1.0 / sqrt(x);
  const Tape& tape = y.tape();
  const bool strains =
      tape.assumptions().differentiates &&
      tape.worked(y.dtype()).leaves_normal_range(std::pow(y.ball().magnitude(), 3));
  return strains ? strained(y) : y;
}

/// x / sqrt(variance + eps)
Array scaled(const Call& call, const Array& x, const Array& variance) {
  const Scalar eps = epsilon(call, x);
  const Array factor = map(variance, [&](Scalar each) { return inverse_root(each + eps); });
  return zip({x, factor}, x.dtype, [](Scalars v) { return v[0] * v[1]; });
}

/// Kernels work out x·a + (b - mean·a), which rounds two terms as large as the mean.
Array centred(const Array& x, const Array& mean) {
  const Width u = x.tape->carried(x.dtype).unit_roundoff;
  const Array blurred =
      map(mean, [&](Scalar each) { return widened(each, u * each.ball().magnitude()); });
  return zip({x, blurred}, x.dtype, [](Scalars v) { return v[0] - v[1]; });
}

Array standardised(const Call& call, const Array& x, const Shape& dims) {
  const Array deviations = centred(x, mean_over(x, dims));
  return scaled(call, deviations, mean_over(squares(deviations), dims));
}

/// x · weight + bias, whose shape is `shape`, and is `aligned` with that of x.
Array affine(const Call& call, const Array& x, const Shape& shape, const Shape& aligned) {
  const Array weight = weights_or(call, "weight", x, shape, 1);
  const Array bias = call.step.op->position_of("bias")
                         ? weights_or(call, "bias", x, shape, 0)
                         : map(weight, [&](Scalar) { return x.constant(0); });
  specify_only_if_finite(weight);
  return zip({x, reshaped(weight, aligned), reshaped(bias, aligned)}, x.dtype,
             [](Scalars v) { return v[0] * v[1] + v[2]; });
}

Array checked_input(const Call& call, std::int64_t least_rank) {
  Array x = call.input();
  specify_only_with_elements(x);
  if (is_complex(x.dtype) && call.step.op->name == "rms_norm")
    throw Unspecified("rms_norm of complex numbers");
  require_dtype(x.dtype, Dtypes::floating);
  require(x.rank() >= least_rank, "norm.rank", "{} has too few axes", x.type());
  return x;
}

/// layer_norm, and without `centres` rms_norm.
template <bool centres>
Array over_last_axes(const Call& call) {
  const Shape shape = call.integers("normalized_shape");
  const Array x = checked_input(call, std::ssize(shape));
  require(!shape.empty() && std::equal(shape.rbegin(), shape.rend(), x.shape.rbegin()),
          "norm.shape", "{} does not end in {}", x.type(), shape_text(shape));
  const Array rows =
      reshaped(x, {std::ssize(x.elements) / element_count(shape), element_count(shape)});
  const Array y =
      centres ? standardised(call, rows, {1}) : scaled(call, rows, mean_over(squares(rows), {1}));
  return affine(call, reshaped(y, x.shape), shape, shape);
}

/// As [batch, groups, the rest].
Array in_groups(const Array& x, std::int64_t groups) {
  return reshaped(x, {x.shape[0], groups, std::ssize(x.elements) / x.shape[0] / groups});
}

Array by_channel(const Call& call, const Array& x, const Array& y) {
  const std::int64_t channels = x.shape[1];
  return reshaped(
      affine(call, in_groups(reshaped(y, x.shape), channels), {channels}, {channels, 1}), x.shape);
}

Array group_norm(const Call& call) {
  const Array x = checked_input(call, 2);
  const std::int64_t groups = call.integer("num_groups");
  require(groups > 0 && x.shape[1] % groups == 0, "norm.groups",
          "{} groups do not divide the channels of {}", groups, x.type());
  if (std::ssize(x.elements) == groups) throw Unspecified("the statistics of one value");
  return by_channel(call, x, standardised(call, in_groups(x, groups), {2}));
}

/// batch_norm and instance_norm, which take their own statistics over `dims` if `own` is true.
Formula channel_norm(const char* own, const Shape& dims) {
  return [=](const Call& call) {
    const Array x = checked_input(call, 2), channels = in_groups(x, x.shape[1]);
    number_of(call, "momentum");
    if (call.flag(own)) {
      if (call.has("running_mean") || call.has("running_var"))
        throw Unspecified("running statistics that change in place");
      if (mean_over(channels, dims).elements.size() == x.elements.size())
        throw Unspecified("the statistics of one value");
      return by_channel(call, x, standardised(call, channels, dims));
    }
    require(call.has("running_mean") && call.has("running_var"), "norm.statistics",
            "it needs running statistics");
    const auto running = [&](const char* parameter) {
      const Array given = weights_or(call, parameter, x, {x.shape[1]}, 0);
      specify_only_if_finite(given);
      return reshaped(given, {x.shape[1], 1});
    };
    const Array variance = running("running_var");
    for (const Scalar each : variance.elements) {
      if (each.centre() < 0) throw Unspecified("a negative variance");
    }
    return by_channel(call, x, scaled(call, centred(channels, running("running_mean")), variance));
  };
}

}  // namespace

std::vector<Definition> normalisation_operators() {
  return {{"layer_norm", over_last_axes<true>},
          {"rms_norm", over_last_axes<false>},
          {"group_norm", group_norm},
          {"instance_norm", channel_norm("use_input_stats", {2})},
          {"batch_norm", channel_norm("training", {0, 2})}};
}

}  // namespace assay::reference
