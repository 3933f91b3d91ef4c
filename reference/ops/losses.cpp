#include "assay/reference/array/axes.hpp"
#include "assay/reference/array/broadcast.hpp"
#include "assay/reference/array/promotion.hpp"
#include "assay/reference/ops/families.hpp"
#include "assay/reference/ops/settings.hpp"
#include "assay/reference/scalar/arithmetic.hpp"
#include "assay/reference/scalar/exponentials.hpp"

namespace assay::reference {
namespace {

/// A mean divides by `count`, which by default is the number of losses.
Array reduced(const Call& call, const Array& losses, Scalar count = {}) {
  if (call.choice("reduction") == "none") return losses;
  const Scalar all = total(losses, losses.elements);
  if (call.choice("reduction") == "sum") return {losses.tape, losses.dtype, {}, {all}};
  return {losses.tape,
          losses.dtype,
          {},
          {count ? all / count : all / Real::integer(std::ssize(losses.elements))}};
}

Array mse_loss(const Call& call) {
  const Array x = call.input(), target = tensor_like(call, "target", x);
  require_dtype(x.dtype, Dtypes::floating);
  return reduced(
      call, zip({x, target}, x.dtype, [](Scalars v) { return (v[0] - v[1]) * (v[0] - v[1]); }));
}

/// weight · (p·t·softplus(-x) + (1 - t)·softplus(x)), with p the pos_weight. Libraries also fold
/// that into one softplus, of x or of -x, and the three forms cancel in different places. Their
/// mean has the same value and a third of each radius, so its allowance covers each.
Scalar binary_loss(Scalars v) {
  const Scalar x = v[0], t = v[1], weight = v[2], p = v[3];
  if (!(x.ball().is_finite() && t.ball().is_finite() && p.ball().is_finite()))
    return unknown(x.dtype(), v);
  const Scalar both = (p - 1.0) * t + 1.0;
  const Scalar up = softplus(x), down = softplus(-x);
  return weight * (sum(std::array{p * t * down, (1.0 - t) * up, both * up, -(p * t * x),
                                  both * down, (1.0 - t) * x}) /
                   3.0);
}

Array binary_cross_entropy(const Call& call) {
  const Array x = call.input(), target = tensor_like(call, "target", x);
  require_dtype(x.dtype, Dtypes::floating);
  if (target.shape != x.shape) throw Unspecified("a target of another shape");
  const auto weights = [&](const char* parameter) {
    if (!call.has(parameter)) return weights_or(call, parameter, x, {}, 1);
    Array given = tensor_like(call, parameter, x);
    if (broadcast_shape(given.shape, x.shape) != x.shape)
      throw Unspecified("weights that widen the loss");
    return given;
  };
  return reduced(call,
                 zip({x, target, weights("weight"), weights("pos_weight")}, x.dtype, binary_loss));
}

/// -Σ_c weight[c] · share[c] · log p[c]. The shares are the target's probabilities, or 1 at the
/// target's class, with a part `label_smoothing` of them spread evenly.
Array cross_entropy(const Call& call) {
  const Array x = call.input(), target = call.array("target");
  specify_only_with_elements(x);
  require_dtype(x.dtype, Dtypes::floating);
  require(x.rank() > 0, "loss.rank", "{} has no axis of classes", x.type());
  const std::int64_t axis = x.rank() == 1 ? 0 : 1, classes = x.shape[axis];
  const double smoothing = number_of(call, "label_smoothing");
  if (smoothing < 0 || smoothing > 1) throw Unspecified("a label_smoothing outside [0, 1]");
  Array losses{x.tape, x.dtype, x.shape};
  losses.shape.erase(losses.shape.begin() + axis);
  const bool is_soft =
      target.shape == x.shape && target.dtype == x.dtype && call.integer("ignore_index") < 0;
  if (!is_soft && (target.dtype != DType::i64 || target.shape != losses.shape))
    throw Unspecified("a target that is neither classes in i64 nor probabilities like the input");
  const Array weight = weights_or(call, "weight", x, {classes}, 1);
  specify_only_if_finite(weight);
  const Scalar spread = x.constant(smoothing) / Real::integer(classes),
               kept = 1.0 - x.constant(smoothing);

  const std::vector<Line> logits = lines_of(x, axis),
                          shares = is_soft ? lines_of(target, axis) : std::vector<Line>{};
  Line counted;
  for (std::size_t i = 0; i < logits.size(); ++i) {
    Line terms;
    if (is_soft || target.elements[i].integer() != call.integer("ignore_index")) {
      const std::int64_t own =
          is_soft ? -1 : position_in(target.elements[i].integer(), classes, Negatives::refused);
      const Line log_p = log_softmax(logits[i]);
      // The gradient of the other classes' weights is 0 · log p.
      if (call.tape.assumptions().differentiates && call.has("weight"))
        specify_only_if_finite({.elements = log_p});
      for (std::int64_t c = 0; c < classes; ++c) {
        const Scalar loss = -(weight({c}) * log_p[c]);
        if (is_soft && smoothing > 0 && !loss.ball().is_finite())
          throw Unspecified("a smoothed share of an infinite loss");
        if (is_soft || c == own) terms.push_back((is_soft ? kept * shares[i][c] : kept) * loss);
        if (smoothing > 0) terms.push_back(spread * loss);
      }
      counted.push_back(is_soft ? x.constant(1) : weight({own}));
    } else if (call.tape.assumptions().differentiates) {
      specify_only_if_finite({.elements = log_softmax(logits[i])});
    }
    losses.elements.push_back(total(x, terms));
  }
  const Scalar count = total(x, counted);
  if (call.choice("reduction") == "mean" && count.ball().is_zero() &&
      (!counted.empty() || call.tape.assumptions().differentiates))
    throw Unspecified("a mean whose weights add up to 0");
  return reduced(call, losses, count);
}

}  // namespace

std::vector<Definition> loss_operators() {
  return {{"mse_loss", mse_loss},
          {"cross_entropy", cross_entropy},
          {"binary_cross_entropy_with_logits", binary_cross_entropy}};
}

}  // namespace assay::reference
