// The recipes of activations, normalisations, layers and losses.

#include <algorithm>

#include "assay/properties/generate/layer_parts.hpp"
#include "assay/properties/generate/recipes.hpp"
#include "assay/properties/generate/shapes.hpp"
#include "assay/properties/generate/values.hpp"

namespace assay::properties {
namespace {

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
  step.keep_default("ignore_index");
  if (step.op().position_of("label_smoothing")) {
    const bool smooths = step.varies("label_smoothing", 0.3);
    step.set("label_smoothing", {Number{smooths ? step.random.pick({0.1, 0.25, 1.0}) : 0.0}});
    if (step.random.chance(0.3)) return step.set("target", probabilities(step));
  }
  const std::int64_t ignored =
      step.varies("ignore_index", 0.2) ? step.random.between(0, classes) : -100;
  const double share_ignored = step.random.pick({0.0, 0.3});
  std::vector<Number> target(element_count(places));
  for (Number& each : target)
    each = step.random.chance(share_ignored) ? ignored : step.random.between(0, classes - 1);
  step.set("ignore_index", ignored);
  step.set("target", step.draft.input(DType::i64, places, target));
}

void kl_div(Sketch& step) {
  if (step.argument("log_target").as_flag()) return mse_loss(step);
  step.set("target", probabilities(step));
}

void smooth_l1_loss(Sketch& step) {
  mse_loss(step);
  step.set("beta",
           {Number{step.varies("beta", 0.5) ? step.random.pick({0.0, 0.1, 0.5, 3.0}) : 1.0}});
}

void normalize(Sketch& step) {
  step.set("dim", step.spelled(step.any_axis(), step.subject().rank()));
  step.set("p", {Number{step.varies("p", 0.3) ? step.random.pick({1.0, 1.5, 3.0}) : 2.0}});
  draw_eps(step);
}

void glu(Sketch& step) {
  Shape shape = step.subject(1).shape;
  const std::int64_t axis = step.any_axis();
  if (shape[axis]++ % 2 == 1) step.adopt(step.draft.fresh(step.subject().dtype, shape));
  step.set("dim", step.spelled(axis, std::ssize(shape)));
}

void prelu(Sketch& step) {
  const Shape x = step.subject().shape;
  step.set("weight", step.companion({x.size() > 1 && step.random.chance(0.7) ? x[1] : 1}));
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
          {"scaled_dot_product_attention", attention},
          {"mse_loss", mse_loss},
          {"cross_entropy", cross_entropy},
          {"nll_loss", cross_entropy},
          {"kl_div", kl_div},
          {"smooth_l1_loss", smooth_l1_loss},
          {"normalize", normalize},
          {"glu", glu},
          {"prelu", prelu},
          {"binary_cross_entropy_with_logits", binary_cross_entropy}};
}

}  // namespace assay::properties
