#include "assay/engine/ops/losses.hpp"

#include "assay/engine/autograd/rules.hpp"
#include "assay/engine/ops/activations.hpp"
#include "assay/engine/ops/arguments.hpp"
#include "assay/engine/ops/binary.hpp"
#include "assay/engine/ops/casts.hpp"
#include "assay/engine/ops/creation.hpp"
#include "assay/engine/ops/indexing.hpp"
#include "assay/engine/ops/logic.hpp"
#include "assay/engine/ops/reductions.hpp"
#include "assay/engine/ops/shape.hpp"
#include "assay/engine/ops/ternary.hpp"
#include "assay/engine/ops/unary.hpp"

namespace assay::engine {
namespace {

Tensor reduced(const Tensor& losses, LossReduction reduction, DType dtype) {
  if (reduction == LossReduction::none) return to(losses, dtype);
  return to(reduction == LossReduction::sum ? sum(losses) : mean(losses), dtype);
}

DType dtype_of_pair(const Call& call) {
  const DType dtype = call.operands[0].dtype();
  call.require_defined(is_floating(dtype), dtype);
  call.require(dtype == call.operands[1].dtype(), "the dtypes differ");
  require_broadcast(call);
  return dtype;
}

/// Without `smoothing`, the scores are logarithms of probabilities already.
Tensor class_loss(const Call& call, const std::optional<Tensor>& weight, std::int64_t ignore_index,
                  LossReduction reduction, std::optional<double> smoothing) {
  const Tensor& logits = call.operands[0].tensor();
  const Tensor& target = call.operands[1].tensor();
  const DType dtype = logits.dtype();
  call.require_defined(is_floating(dtype), dtype);
  call.require(logits.rank() > 0, "there is no axis of classes");
  const std::int64_t axis = logits.rank() == 1 ? 0 : 1;
  const std::int64_t classes = logits.shape()[axis];
  require_type(call, "weight", weight, dtype, {classes});

  Shape aligned(logits.rank(), 1);
  aligned[axis] = classes;
  const Tensor weights = expand(
      reshape(weight ? widest(*weight) : ones({classes}, DType::f64), aligned), logits.shape());
  Tensor surprise = -(smoothing ? log_softmax(widest(logits), axis) : widest(logits));
  const auto smoothed = [&](const Tensor& losses) {
    return smoothing.value_or(0) == 0
               ? losses
               : losses * (1 - *smoothing) + mean(surprise * weights, {axis}) * *smoothing;
  };
  if (smoothing && target.dtype() != DType::i64) {
    require_type(call, "a target of probabilities", target, dtype, logits.shape());
    return reduced(smoothed(sum(surprise * (weights * widest(target)), {axis})), reduction, dtype);
  }
  Shape places = logits.shape();
  places.erase(places.begin() + axis);
  require_type(call, "target", target, DType::i64, places);
  const Tensor counts = ne(target, ignore_index);
  surprise = where(unsqueeze(counts, axis), surprise, 0);
  const auto at_target = [&](const Tensor& x) {
    return select(gather(x, axis, unsqueeze(where(counts, target, 0), axis)), axis, 0);
  };
  const Tensor losses = where(counts, smoothed(at_target(surprise) * at_target(weights)), 0);
  if (reduction != LossReduction::mean) return reduced(losses, reduction, dtype);
  return to(sum(losses) / sum(where(counts, at_target(weights), 0)), dtype);
}

/// (1 - t)·σ(x) - p·t·σ(-x), by the smaller sigmoid alone. With both, the next derivative would be
/// a difference of terms of the size of t.
Tensor logistic_slope(const Tensor& x, const Tensor& t, const Tensor& p) {
  const Tensor positive = p * t, both = positive + (1 - t), is_low = lt(x, 0);
  const Tensor part = both * sigmoid(where(is_low, x, -x));
  return where(is_low, part - positive, (1 - t) - part);
}

/// -(1 - t)·log σ(-x) - p·t·log σ(x). A direction meets each partial whole, since its product with
/// p alone may overflow.
Tensor logistic_loss(const Tensor& logits, const Tensor& target, const Tensor& pos_weight) {
  const auto in_logits = [](const Saved& s, const Tensor& d) {
    return d * logistic_slope(s.inputs[0], s.inputs[1], s.inputs[2]);
  };
  const auto in_target = [](const Saved& s, const Tensor& d) {
    return d * (logsigmoid(-s.inputs[0]) - s.inputs[2] * logsigmoid(s.inputs[0]));
  };
  const auto in_weight = [](const Saved& s, const Tensor& d) {
    return d * -(s.inputs[1] * logsigmoid(s.inputs[0]));
  };
  const Tensor x = logits.detached(), t = target.detached();
  return record((t - 1) * logsigmoid(-x) - t * pos_weight.detached() * logsigmoid(x),
                {logits, target, pos_weight}, elementwise_rule({in_logits, in_target, in_weight}));
}

}  // namespace

Tensor mse_loss(const Tensor& x, const Tensor& target, LossReduction reduction) {
  const DType dtype = dtype_of_pair({"mse_loss", {x, target}});
  return reduced(square(widest(x) - widest(target)), reduction, dtype);
}

Tensor smooth_l1_loss(const Tensor& x, const Tensor& target, LossReduction reduction,
                      const Number& beta) {
  const Call call{"smooth_l1_loss", {x, target}};
  const DType dtype = dtype_of_pair(call);
  const double width = as_double(beta);
  call.require(width >= 0, "beta is negative");
  const Tensor d = widest(x) - widest(target), is_near = abs(d) < width;
  if (width == 0) return reduced(abs(d), reduction, dtype);
  const Tensor near = where(is_near, d, 0);
  return reduced(where(is_near, near / width * near * 0.5, abs(d) - width / 2), reduction, dtype);
}

Tensor kl_div(const Tensor& x, const Tensor& target, LossReduction reduction, bool log_target) {
  const DType dtype = dtype_of_pair({"kl_div", {x, target}});
  const Tensor t = widest(target);
  const Tensor losses = log_target ? exp(t) * (t - widest(x)) : xlogy(t, t) - t * widest(x);
  if (reduction != LossReduction::batchmean) return reduced(losses, reduction, dtype);
  return to(sum(losses) / (x.rank() == 0 ? 1 : x.shape()[0]), dtype);
}

Tensor cross_entropy(const Tensor& logits, const Tensor& target,
                     const std::optional<Tensor>& weight, std::int64_t ignore_index,
                     LossReduction reduction, const Number& label_smoothing) {
  const Call call{"cross_entropy", {logits, target}};
  const double smoothing = as_double(label_smoothing);
  call.require(smoothing >= 0 && smoothing <= 1, "label_smoothing is outside [0, 1]");
  return class_loss(call, weight, ignore_index, reduction, smoothing);
}

Tensor nll_loss(const Tensor& x, const Tensor& target, const std::optional<Tensor>& weight,
                std::int64_t ignore_index, LossReduction reduction) {
  return class_loss({"nll_loss", {x, target}}, weight, ignore_index, reduction, std::nullopt);
}

Tensor binary_cross_entropy_with_logits(const Tensor& logits, const Tensor& target,
                                        const std::optional<Tensor>& weight,
                                        LossReduction reduction,
                                        const std::optional<Tensor>& pos_weight) {
  const Call call{"binary_cross_entropy_with_logits", {logits, target}};
  call.require_defined(is_floating(logits.dtype()), logits.dtype());
  require_type(call, "target", target, logits.dtype(), logits.shape());
  const Tensor losses = logistic_loss(widest(logits), widest(target),
                                      pos_weight ? widest(*pos_weight) : ones({}, DType::f64));
  return reduced(weight ? losses * widest(*weight) : losses, reduction, logits.dtype());
}

}  // namespace assay::engine
