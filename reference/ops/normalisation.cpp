#include "assay/reference/allowances/hooks.hpp"
#include "assay/reference/array/axes.hpp"
#include "assay/reference/array/broadcast.hpp"
#include "assay/reference/array/promotion.hpp"
#include "assay/reference/ops/elementwise.hpp"
#include "assay/reference/ops/families.hpp"
#include "assay/reference/ops/settings.hpp"
#include "assay/reference/scalar/arithmetic.hpp"
#include "assay/reference/scalar/casts.hpp"
#include "assay/reference/scalar/functions.hpp"
#include "assay/reference/scalar/parts.hpp"
#include "assay/reference/scalar/selection.hpp"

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
  if (number_of(call, "eps") <= 0 && call.step.op->position_of("momentum"))
    throw NotModelled("an eps that is not positive");
  return setting(call, "eps", x.dtype);
}

/// y = (x - mean)·factor, with what it was made of. Each has an element for each of x's.
struct Standard {
  Array y, x, mean, factor;
};

/// deviations / sqrt(variance + eps)
Standard scaled(const Call& call, const Array& x, const Array& mean, const Array& deviations,
                const Array& variance) {
  const Scalar eps = epsilon(call, x);
  const Array factor = map(variance, [&](Scalar each) {
    return allow::on_the_way(1.0 / sqrt(each + eps), [&] { return rsqrt(each + eps); });
  });
  const auto spread = [&](const Array& statistic) {
    return zip({x, statistic}, x.dtype, [](Scalars v) { return v[1]; });
  };
  return {zip({deviations, factor}, x.dtype, [](Scalars v) { return v[0] * v[1]; }), x,
          spread(mean), spread(factor)};
}

Array centred(const Array& x, const Array& mean) {
  const Array blurred =
      map(mean, [](Scalar each) { return allow::rounding(Allowance::folded_mean, each); });
  return zip({x, blurred}, x.dtype, [](Scalars v) { return v[0] - v[1]; });
}

/// A mean that is kept running, or is summed in a wider dtype, does not overflow.
Array centre_over(const Array& x, const Shape& dims) {
  return reduce(x, Reduction::over(x, dims, true), x.dtype, [&](Scalars group) {
    const Scalar mean = average(x, group, std::ssize(group));
    if (mean.node().overflow == Overflow::none) return mean;
    return allow::on_the_way(mean, [&] {
      Line shares;
      for (const Scalar each : group) shares.push_back(each / Real::integer(std::ssize(group)));
      return total(x, shares);
    });
  });
}

Standard standardised(const Call& call, const Array& x, const Shape& dims) {
  const Array mean = centre_over(x, dims), deviations = centred(x, mean);
  return scaled(call, x, mean, deviations, mean_over(squares(deviations), dims));
}

Standard over_root_mean_square(const Call& call, const Array& rows) {
  const Array squared = mean_over(squares(rows), {1});
  return scaled(call, rows, map(squared, [&](Scalar) { return rows.constant(0); }), rows, squared);
}

/// Beside a 16-bit input, weights and statistics may all be f32, and are then used as they are.
Array parameter_of(const Call& call, const char* parameter, const Array& x, const Shape& shape,
                   double absent) {
  const auto is_f32_or_absent = [&](const char* other) {
    return !call.step.op->position_of(other) || !call.has(other) ||
           call.array(other).dtype == DType::f32;
  };
  const bool is_wide =
      is_16_bit_float(x.dtype) && call.has(parameter) && call.step.op->traits.takes_wide_weights &&
      std::ranges::all_of(std::array{"weight", "bias", "running_mean", "running_var"},
                          is_f32_or_absent);
  if (!is_wide) return weights_or(call, parameter, x, shape, absent);
  return map(weights_or(call, parameter, {x.tape, DType::f32}, shape, absent), x.dtype,
             [&](Scalar each) { return as_worked_in(each, x.dtype); });
}

/// y · weight + bias, with y in the shape `whole`. Theirs is `shape`, and is `aligned` with that.
Array affine(const Call& call, const Standard& standard, const Shape& whole, const Shape& shape,
             const Shape& aligned) {
  const Array x = reshaped(standard.x, whole);
  const Array weight = parameter_of(call, "weight", x, shape, 1);
  const Array bias = call.step.op->position_of("bias")
                         ? parameter_of(call, "bias", x, shape, 0)
                         : map(weight, [&](Scalar) { return x.constant(0); });
  specify_only_if_finite(weight);
  return zip({reshaped(standard.y, whole), reshaped(weight, aligned), reshaped(bias, aligned), x,
              reshaped(standard.mean, whole), reshaped(standard.factor, whole)},
             x.dtype, [](Scalars v) {
               // Folded, it is x·a + (bias - mean·a), with a = weight·factor.
               return allow::or_overflowed(v[0] * v[1] + v[2], [&] {
                 const Scalar a = v[1] * v[5];
                 return v[3] * a + (v[2] - v[4] * a);
               });
             });
}

/// Its last `sample_rank` axes are not the batch.
Array checked_input(const Call& call, std::int64_t least_rank, std::int64_t sample_rank) {
  Array x = call.input();
  specify_only_with_samples(x, x.rank() - sample_rank);
  if (is_complex(x.dtype) && call.step.op->name == "rms_norm")
    throw NotModelled("rms_norm of complex numbers");
  require_dtype(x.dtype, Dtypes::floating);
  if (x.rank() < least_rank) specify_only_with_elements(x);
  require(x.rank() >= least_rank, "norm.rank", "{} has too few axes", x.type());
  return x;
}

/// layer_norm, and without `centres` rms_norm.
template <bool centres>
Array over_last_axes(const Call& call) {
  const Shape shape = call.integers("normalized_shape");
  const Array x = checked_input(call, std::ssize(shape), std::ssize(shape));
  require(!shape.empty() && std::equal(shape.rbegin(), shape.rend(), x.shape.rbegin()),
          "norm.shape", "{} does not end in {}", x.type(), shape_text(shape));
  const Array rows =
      reshaped(x, {std::ssize(x.elements) / element_count(shape), element_count(shape)});
  return affine(call, centres ? standardised(call, rows, {1}) : over_root_mean_square(call, rows),
                x.shape, shape, shape);
}

/// As [batch, groups, the rest].
Array in_groups(const Array& x, std::int64_t groups) {
  return reshaped(
      x, {x.shape[0], groups, element_count({x.shape.begin() + 1, x.shape.end()}) / groups});
}

Array by_channel(const Call& call, const Array& x, const Standard& y) {
  const std::int64_t channels = x.shape[1];
  return reshaped(affine(call, y, in_groups(x, channels).shape, {channels}, {channels, 1}),
                  x.shape);
}

Array group_norm(const Call& call) {
  const Array x = checked_input(call, 2, call.input().rank() - 1);
  const std::int64_t groups = call.integer("num_groups");
  require(groups > 0 && x.shape[1] % groups == 0, "norm.groups",
          "{} groups do not divide the channels of {}", groups, x.type());
  if (std::ssize(x.elements) == groups) throw NotModelled("the statistics of one value");
  return by_channel(call, x, standardised(call, in_groups(x, groups), {2}));
}

/// batch_norm and instance_norm, which take their own statistics over `dims` if `own` is true.
Formula channel_norm(const char* own, const Shape& dims) {
  return [=](const Call& call) {
    const Array x = checked_input(call, 2, call.input().rank() - 1),
                channels = in_groups(x, x.shape[1]);
    number_of(call, "momentum");
    if (call.flag(own)) {
      // It writes its running statistics, and its result does not depend on them.
      if (call.has("running_mean") != call.has("running_var"))
        throw NotModelled("one running statistic without the other");
      for (const char* parameter : {"running_mean", "running_var"})
        parameter_of(call, parameter, x, {x.shape[1]}, 0);
      if (element_count({x.shape.begin() + 2, x.shape.end()}) *
              (dims.front() == 0 ? x.shape[0] : 1) ==
          1)
        throw NotModelled("the statistics of one value");
      return by_channel(call, x, standardised(call, channels, dims));
    }
    require(call.has("running_mean") && call.has("running_var"), "norm.statistics",
            "it needs running statistics");
    const auto running = [&](const char* parameter) {
      const Array given = parameter_of(call, parameter, x, {x.shape[1]}, 0);
      specify_only_if_finite(given);
      return reshaped(given, {x.shape[1], 1});
    };
    const Array variance = running("running_var");
    for (const Scalar each : variance.elements) {
      if (each.centre() < 0) throw NotModelled("a negative variance");
    }
    const Array mean = running("running_mean");
    return by_channel(call, x, scaled(call, channels, mean, centred(channels, mean), variance));
  };
}

/// x / max(‖x‖ₚ, eps)
Array normalize(const Call& call) {
  const Array x = call.input(), like{x.tape, part_dtype(x.dtype)};
  require_dtype(x.dtype, Dtypes::inexact);
  const double p = number_of(call, "p");
  if (p < 1 || p > 8) throw NotModelled("a p outside [1, 8]");
  // Libraries differ on whether a complex number is divided by a real one part by part.
  if (is_complex(x.dtype)) specify_only_if_finite(x);
  const Scalar eps = setting(call, "eps", like.dtype);
  return map_lines(x, axis_of(call.integer("dim"), x.rank()), [&](Scalars line) {
    const Scalar length = maximum(p_norm(like, line, p), eps);
    Line unit;
    for (const Scalar each : line)
      unit.push_back(is_complex(x.dtype) ? compose(real(each) / length, imag(each) / length)
                                         : each / length);
    return unit;
  });
}

}  // namespace

std::vector<Definition> normalisation_operators() {
  return {{"layer_norm", over_last_axes<true>},
          {"rms_norm", over_last_axes<false>},
          {"group_norm", group_norm},
          {"normalize", normalize},
          {"instance_norm", channel_norm("use_input_stats", {2})},
          {"batch_norm", channel_norm("training", {0, 2})}};
}

}  // namespace assay::reference
