// The recipes of activations, normalisations, layers and losses.

#include <algorithm>

#include "assay/properties/generate/recipes.hpp"
#include "assay/properties/generate/shapes.hpp"
#include "assay/properties/generate/values.hpp"

namespace assay::properties {
namespace {

/// The most products that the reference is asked for in one step.
constexpr std::int64_t affordable = 6000;

Argument none() { return {None{}}; }

/// Models keep the weights of a 16-bit norm in f32.
DType weight_dtype(Sketch& step) {
  const DType dtype = step.subject().dtype;
  const bool is_wide = step.op().traits.takes_wide_weights && is_16_bit_float(dtype) &&
                       step.draft.swarm.mixed_dtypes;
  return is_wide ? DType::f32 : dtype;
}

void maybe_weights(Sketch& step, std::initializer_list<const char*> parameters,
                   const Shape& shape) {
  const DType dtype = weight_dtype(step);
  const auto weights = [&] {
    return dtype == step.subject().dtype ? step.companion(shape) : step.draft.fresh(dtype, shape);
  };
  for (const char* parameter : parameters)
    step.set(parameter, step.varies(parameter, 0.55) ? weights() : none());
}

void draw_eps(Sketch& step) {
  if (step.varies("eps", 0.3))
    return step.set("eps", {Number{step.random.pick({1e-3, 0.25, 1.0, 1e-12})}});
  step.keep_default("eps");
}

void softplus(Sketch& step) {
  if (step.varies("threshold", 0.3))
    step.set("threshold", step.random.pick<std::int64_t>({0, 1, 5, 50}));
}

template <bool has_bias>
void over_last_axes(Sketch& step) {
  const Shape x = step.subject(1).shape;
  const Shape last(x.end() - (step.random.chance(0.7) ? 1 : step.random.between(1, std::ssize(x))),
                   x.end());
  step.set("normalized_shape", last);
  maybe_weights(step, {"weight"}, last);
  if (has_bias) maybe_weights(step, {"bias"}, last);
  draw_eps(step);
}

std::int64_t draw_divisor(Random& random, std::int64_t n) {
  std::int64_t divisor = random.between(1, std::clamp<std::int64_t>(n, 1, 8));
  while (n % divisor != 0) --divisor;
  return divisor;
}

std::int64_t channels_of(Sketch& step) {
  const std::int64_t channels = step.subject(step.random.pick({2, 3, 4, 4})).shape[1];
  maybe_weights(step, {"weight", "bias"}, {channels});
  draw_eps(step);
  return channels;
}

void group_norm(Sketch& step) {
  step.set("num_groups", draw_divisor(step.random, channels_of(step)));
}

void with_statistics(Sketch& step, const char* own) {
  const std::int64_t channels = channels_of(step);
  const bool runs = step.random.chance(0.3);
  step.set(own, {Number{!runs}});
  const bool has_statistics = runs || step.random.chance(0.25);
  for (const auto& [parameter, domain] :
       {std::pair("running_mean", Domain::everywhere), {"running_var", Domain::positive}})
    step.set(parameter,
             has_statistics ? step.draft.fresh(weight_dtype(step), {channels}, domain) : none());
  step.keep_default("momentum");
}

/// Now and then enough to reach a blocked kernel, where the reference can afford that.
std::int64_t draw_outputs(Sketch& step, std::int64_t work_for_each) {
  const std::int64_t wanted =
      step.random.chance(0.1) ? step.random.pick({8, 17}) : step.random.between(1, 3);
  return std::clamp<std::int64_t>(affordable / std::max<std::int64_t>(work_for_each, 1), 1, wanted);
}

void linear(Sketch& step) {
  const Shape x = step.subject(1).shape;
  const std::int64_t outputs = draw_outputs(step, element_count(x));
  step.set("weight", step.companion({outputs, x.back()}));
  maybe_weights(step, {"bias"}, {outputs});
}

void embedding(Sketch& step) {
  const Value weight = step.subject(2, 2);
  const std::int64_t rows = std::max<std::int64_t>(weight.shape[0], 1);
  const Shape shape =
      draw_shape(step.random, step.draft.swarm, 0, 3,
                 std::max<std::int64_t>(600 / std::max<std::int64_t>(weight.shape[1], 1), 1));
  std::vector<Number> positions(element_count(shape));
  for (Number& position : positions) position = step.random.between(0, rows - 1);
  step.set("weight", weight);
  step.set("input",
           step.draft.input(step.random.chance(0.8) ? DType::i64 : DType::i32, shape, positions));
  step.set("padding_idx", step.varies("padding_idx", 0.3)
                              ? Argument::integer(step.random.between(-rows, rows - 1))
                              : none());
}

/// A value from `least` to `most[axis]` for each axis, written once where they are equal.
Shape draw_per_axis(Sketch& step, const char* parameter, std::int64_t least, const Shape& most) {
  Shape values(most.size(), least);
  if (step.varies(parameter, 0.45)) {
    for (std::size_t axis = 0; axis < most.size(); ++axis)
      values[axis] = step.random.between(least, std::max(least, most[axis]));
  }
  step.set(parameter, values.front() == values.back() ? Shape{values.front()} : values);
  return values;
}

template <std::int64_t axes>
void convolution(Sketch& step) {
  const Shape x = step.subject(axes + 1, axes + 2).shape;
  const std::int64_t channels = x.end()[-axes - 1];
  const std::int64_t groups = step.varies("groups", 0.4) ? draw_divisor(step.random, channels) : 1;
  draw_per_axis(step, "stride", 1, Shape(axes, 3));
  const Shape padding = draw_per_axis(step, "padding", 0, Shape(axes, 2));
  const Shape dilation = draw_per_axis(step, "dilation", 1, Shape(axes, 2));
  Shape weight{1, channels / groups};
  for (std::int64_t axis = 0; axis < axes; ++axis) {
    const std::int64_t fits = (x.end()[axis - axes] + 2 * padding[axis] - 1) / dilation[axis] + 1;
    weight.push_back(
        step.random.between(1, std::clamp<std::int64_t>(fits, 1, element_count(x) > 500 ? 2 : 3)));
  }
  weight[0] = groups * draw_outputs(step, 2 * element_count(x) *
                                              element_count({weight.begin() + 2, weight.end()}));
  step.set("groups", groups);
  if (step.varies("padding", 0.12)) {
    step.set("padding", {std::string("same")});
    step.keep_default("stride");
  }
  step.set("weight", step.companion(weight));
  maybe_weights(step, {"bias"}, {weight[0]});
}

void pool(Sketch& step) {
  const Shape x = step.subject(3, 4).shape;
  // A window as large as the input is how models pool globally.
  const bool is_global = step.random.chance(0.2);
  Shape kernel;
  for (const std::int64_t size : std::span(x).last(2))
    kernel.push_back(is_global ? size
                               : step.random.between(1, std::min<std::int64_t>(size + 1, 3)));
  step.set("kernel_size", kernel[0] == kernel[1] ? Shape{kernel[0]} : kernel);
  if (is_global || step.random.chance(0.3)) {
    step.set("stride", none());
  } else {
    draw_per_axis(step, "stride", 1, {3, 3});
  }
  draw_per_axis(
      step, "padding", 0,
      {std::min<std::int64_t>(kernel[0] / 2, 2), std::min<std::int64_t>(kernel[1] / 2, 2)});
}

void avg_pool(Sketch& step) {
  pool(step);
  step.set("divisor_override", step.varies("divisor_override", 0.15)
                                   ? Argument::integer(step.random.between(1, 5))
                                   : none());
}

void max_pool(Sketch& step) {
  pool(step);
  draw_per_axis(step, "dilation", 1, {2, 2});
}

/// The subject is the key, whose axis of keys is where the sums are.
void attention(Sketch& step) {
  const Value key = step.subject(step.random.pick({2, 3, 4, 4, 4}));
  const bool is_grouped = key.rank() > 2 && step.varies("enable_gqa", 0.15);
  Shape query = key.shape;
  Shape value = key.shape;
  query.end()[-2] = draw_outputs(step, 4 * element_count(key.shape));
  if (is_grouped) query.end()[-3] *= 2;
  // Fused kernels want values as deep as the keys.
  if (step.random.chance(0.3)) value.back() = step.random.between(1, 3);
  if (!is_grouped && step.draft.swarm.broadcasting && key.rank() > 2) {
    // Several queries share keys and values, or the other way round.
    std::int64_t& batch = query[step.random.below(query.size() - 2)];
    batch = batch == 1 ? 2 : 1;
  }
  step.set("key", key);
  step.set("query", step.companion(query));
  step.set("value", step.companion(value));
  step.set("enable_gqa", {Number{is_grouped}});
  step.keep_default("dropout_p");
  step.keep_default("attn_mask");
  if (!step.varies("attn_mask", step.draft.swarm.masks ? 1 : 0.25)) return;
  Shape scores(query.end() - (step.random.chance(0.5) ? 2 : key.rank()), query.end());
  scores.back() = key.shape.end()[-2];
  step.set("attn_mask", !step.draft.swarm.masks && step.random.chance(0.6)
                            ? step.draft.fresh(DType::boolean, scores)
                            : step.draft.scores(key.dtype, scores));
  step.keep_default("is_causal");
}

void mse_loss(Sketch& step) { step.set("target", step.companion(step.broadcasting_shape())); }

/// A masked class mostly has no share of the target.
Argument probabilities(Sketch& step) {
  const Value& logits = step.subject();
  const std::vector<Number> scores = step.draft.literal(logits.name).values();
  std::vector<Number> shares = draw_values(step.random, step.draft.swarm, logits.dtype,
                                           std::ssize(scores), Domain::zero_to_one);
  const bool spares_masks =
      step.draft.swarm.masks && is_floating(logits.dtype) && step.random.chance(0.8);
  for (std::size_t i = 0; i < shares.size() && spares_masks; ++i) {
    if (as_double(scores[i]) < -1000) shares[i] = 0.0;
  }
  return step.draft.input(logits.dtype, logits.shape, shares);
}

void binary_cross_entropy(Sketch& step) {
  step.set("target", probabilities(step));
  for (const char* parameter : {"weight", "pos_weight"})
    maybe_weights(step, {parameter}, draw_narrower_shape(step.random, step.subject().shape));
}

void cross_entropy(Sketch& step) {
  Shape places = step.subject(1).shape;
  const auto axis = places.begin() + (places.size() == 1 ? 0 : 1);
  const std::int64_t classes = std::max<std::int64_t>(*axis, 1);
  places.erase(axis);
  step.set("weight", step.varies("weight", 0.4)
                         ? step.draft.fresh(step.subject().dtype, {classes}, Domain::positive)
                         : none());
  step.set(
      "label_smoothing",
      {Number{step.varies("label_smoothing", 0.3) ? step.random.pick({0.1, 0.25, 1.0}) : 0.0}});
  step.keep_default("ignore_index");
  if (step.random.chance(0.3)) return step.set("target", probabilities(step));
  const std::int64_t ignored =
      step.varies("ignore_index", 0.2) ? step.random.between(0, classes) : -100;
  const double share_ignored = step.random.pick({0.0, 0.3});
  std::vector<Number> target(element_count(places));
  for (Number& each : target)
    each = step.random.chance(share_ignored) ? ignored : step.random.between(0, classes - 1);
  step.set("ignore_index", ignored);
  step.set("target", step.draft.input(DType::i64, places, target));
}

}  // namespace

std::vector<Recipe> layer_recipes() {
  return {{"softplus", softplus},
          {"layer_norm", over_last_axes<true>},
          {"rms_norm", over_last_axes<false>},
          {"group_norm", group_norm},
          {"instance_norm", [](Sketch& step) { with_statistics(step, "use_input_stats"); }},
          {"batch_norm", [](Sketch& step) { with_statistics(step, "training"); }},
          {"linear", linear},
          {"embedding", embedding},
          {"conv1d", convolution<1>},
          {"conv2d", convolution<2>},
          {"avg_pool2d", avg_pool},
          {"max_pool2d", max_pool},
          {"max_pool2d_with_indices",
           [](Sketch& step) {
             max_pool(step);
             step.results = 2;
           }},
          {"scaled_dot_product_attention", attention},
          {"mse_loss", mse_loss},
          {"cross_entropy", cross_entropy},
          {"binary_cross_entropy_with_logits", binary_cross_entropy}};
}

}  // namespace assay::properties
