#include "assay/reference/allowances/hooks.hpp"
#include "assay/reference/array/axes.hpp"
#include "assay/reference/array/broadcast.hpp"
#include "assay/reference/array/promotion.hpp"
#include "assay/reference/ops/families.hpp"
#include "assay/reference/ops/settings.hpp"
#include "assay/reference/scalar/arithmetic.hpp"
#include "assay/reference/scalar/choices.hpp"
#include "assay/reference/scalar/exponentials.hpp"
#include "assay/reference/scalar/functions.hpp"
#include "assay/reference/scalar/selection.hpp"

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

/// weight · (p·t·softplus(-x) + (1 - t)·softplus(x)), with p the pos_weight. Its partial in x is
/// the probability less the target: (p·t + 1 - t)·sigmoid(x) - p·t.
Scalar binary_loss(Scalars v) {
  const Scalar x = v[0], t = v[1], weight = v[2], p = v[3];
  if (!(t.ball().is_finite() && p.ball().is_finite())) return not_finite(x.dtype(), v);
  constexpr Rule rule{[](Scalar y, std::size_t i, Scalar g) {
    const Scalar x = y.operand(0), t = y.operand(1), p = y.operand(2);
    if (i == 0) return g * ((p * t + (1.0 - t)) * sigmoid(x) - p * t);
    return g * (i == 1 ? p * softplus(-x) - softplus(x) : t * softplus(-x));
  }};
  const Scalar loss = p * t * softplus(-x) + (1.0 - t) * softplus(x);
  const Scalar y = weight * with_rule(loss, rule, std::array{x, t, p});
  return x.ball().is_finite() ? y : allow::nan_too(y);
}

/// -share · log p. A class that is masked and has no share adds nothing, nor do its derivatives.
Scalar surprise(Scalar share, Scalar log_p) {
  const Width lowest = -log_p.tape().stored(log_p.dtype()).largest;
  const bool is_masked =
      !log_p.ball().is_unknown() && log_p.centre() - log_p.ball().allowance() < lowest;
  if (!is_masked || !share.ball().is_zero() || !share.ball().is_exact()) return -(share * log_p);
  constexpr Rule rule{[](Scalar y, std::size_t i, Scalar t) {
                        return i == 0 ? unknown(y.dtype(), std::array{t, y.operand(1)})
                                      : -(t * y.operand(0));
                      },
                      true};
  return with_rule(share.constant(0), rule, std::array{share, log_p});
}

/// The loss of a row that is ignored. Libraries still multiply its derivatives by 0.
Scalar ignored(Scalars logits) {
  const Scalar zero = logits.front().constant(0);
  if (!zero.tape().assumptions().differentiates) return zero;
  return with_rule(zero, {[](Scalar, std::size_t, Scalar t) { return 0.0 * t; }, true},
                   log_softmax(logits));
}

Array binary_cross_entropy(const Call& call) {
  const Array x = call.input(), target = tensor_like(call, "target", x);
  require_dtype(x.dtype, Dtypes::floating);
  if (target.shape != x.shape) throw NotModelled("a target of another shape");
  const auto weights = [&](const char* parameter) {
    if (!call.has(parameter)) return weights_or(call, parameter, x, {}, 1);
    Array given = tensor_like(call, parameter, x);
    if (broadcast_shape(given.shape, x.shape) != x.shape)
      throw NotModelled("weights that widen the loss");
    return given;
  };
  return reduced(call,
                 zip({x, target, weights("weight"), weights("pos_weight")}, x.dtype, binary_loss));
}

/// -Σ_c weight[c] · share[c] · log p[c]. The shares are the target's probabilities, or 1 at the
/// target's class, with a part `label_smoothing` of them spread evenly.
Array cross_entropy(const Call& call) {
  const Array x = call.input(), target = call.array("target");
  specify_only_with_samples(x, x.rank() > 1 ? 1 : 0);
  require_dtype(x.dtype, Dtypes::floating);
  require(x.rank() > 0, "loss.rank", "{} has no axis of classes", x.type());
  const std::int64_t axis = x.rank() == 1 ? 0 : 1, classes = x.shape[axis];
  const double smoothing = number_of(call, "label_smoothing");
  if (smoothing < 0 || smoothing > 1) throw NotModelled("a label_smoothing outside [0, 1]");
  Array losses{x.tape, x.dtype, x.shape};
  losses.shape.erase(losses.shape.begin() + axis);
  const bool is_soft =
      target.shape == x.shape && target.dtype == x.dtype && call.integer("ignore_index") < 0;
  if (!is_soft && (target.dtype != DType::i64 || target.shape != losses.shape))
    throw NotModelled("a target that is neither classes in i64 nor probabilities like the input");
  const Array weight = weights_or(call, "weight", x, {classes}, 1);
  specify_only_if_finite(weight);
  const Scalar spread = x.constant(smoothing) / Real::integer(classes),
               kept = 1.0 - x.constant(smoothing);

  const std::vector<Line> logits = lines_of(x, axis),
                          shares = is_soft ? lines_of(target, axis) : std::vector<Line>{};
  Line counted;
  bool meets_zero_times_infinity = false;
  for (std::size_t i = 0; i < logits.size(); ++i) {
    if (!is_soft && target.elements[i].integer() == call.integer("ignore_index")) {
      losses.elements.push_back(ignored(logits[i]));
      continue;
    }
    const std::int64_t own =
        is_soft ? -1 : position_in(target.elements[i].integer(), classes, Negatives::refused);
    const Line log_p = log_softmax(logits[i]);
    Line terms;
    bool is_open = false;
    for (std::int64_t c = 0; c < classes; ++c) {
      const auto add_term = [&](Scalar part) {
        const Scalar share = part * weight({c});
        is_open |= share.ball().is_zero() && !log_p[c].ball().is_finite();
        terms.push_back(surprise(share, log_p[c]));
      };
      if (is_soft || c == own) add_term(is_soft ? kept * shares[i][c] : kept);
      if (smoothing > 0) add_term(spread);
      if (is_soft && smoothing > 0 && !log_p[c].ball().is_finite() && shares[i][c].centre() < 0)
        throw NotModelled("a negative share of an infinite loss");
    }
    const Scalar loss = allow::on_the_way(total(x, terms), [&] {
      Line weighted, shared;
      for (std::int64_t c = 0; c < classes; ++c) {
        weighted.push_back(-(weight({c}) * log_p[c]));
        if (is_soft || c == own)
          shared.push_back(is_soft ? shares[i][c] * weighted.back() : weighted.back());
      }
      return kept * total(x, shared) +
             (smoothing > 0 ? spread * total(x, weighted) : x.constant(0));
    });
    counted.push_back(is_soft ? x.constant(1) : weight({own}));
    losses.elements.push_back(is_open ? allow::nan_too(loss) : loss);
    meets_zero_times_infinity |= is_open;
  }
  const Scalar count = total(x, counted);
  if (call.choice("reduction") == "mean" && count.ball().is_zero() &&
      (!counted.empty() || (call.tape.assumptions().differentiates && !logits.empty())))
    throw NotModelled("a mean whose weights add up to 0");
  const Array y = reduced(call, losses, count);
  return meets_zero_times_infinity && y.rank() == 0 ? map(y, allow::nan_too) : y;
}

/// -weight[c] · x[c], at the target's class c. A mean divides by the sum of those weights.
Array nll_loss(const Call& call) {
  const Array x = call.input(), target = call.array("target");
  specify_only_with_samples(x, x.rank() > 1 ? 1 : 0);
  require_dtype(x.dtype, Dtypes::floating);
  require(x.rank() > 0, "loss.rank", "{} has no axis of classes", x.type());
  const std::int64_t axis = x.rank() == 1 ? 0 : 1, classes = x.shape[axis];
  Array losses{x.tape, x.dtype, Reduction::over(x, {axis}, false).shape_from(x.shape)};
  if (target.dtype != DType::i64 || target.shape != losses.shape)
    throw NotModelled("a target that is not one class in i64 for each place");
  const Array weight = weights_or(call, "weight", x, {classes}, 1);
  specify_only_if_finite(weight);
  Line counted;
  for (const Line& line : lines_of(x, axis)) {
    const std::int64_t own = target.elements[losses.elements.size()].integer();
    Scalar& loss = losses.elements.emplace_back(x.constant(0));
    if (own == call.integer("ignore_index")) continue;
    counted.push_back(weight({position_in(own, classes, Negatives::refused)}));
    loss = -(counted.back() * line[own]);
  }
  const Scalar count = total(x, counted);
  if (call.choice("reduction") == "mean" && count.ball().is_zero() &&
      (!counted.empty() || call.tape.assumptions().differentiates))
    throw NotModelled("a mean whose weights add up to 0");
  return reduced(call, losses, count);
}

/// t·log t - t·x, where 0·log 0 is 0. With `log_target`, eᵗ·(t - x).
Array kl_div(const Call& call) {
  const Array x = call.input(), target = tensor_like(call, "target", x);
  require_dtype(x.dtype, Dtypes::floating);
  const Array losses = zip({x, target}, x.dtype, [&](Scalars v) {
    const Scalar t = v[1];
    if (call.flag("log_target")) return exp(t) * (t - v[0]);
    if (t.ball().is_zero() && !call.tape.assumptions().differentiates) return -(t * v[0]);
    const Scalar y = t * log(t) - t * v[0];
    return t.ball().is_finite() && v[0].ball().is_finite() ? y : allow::nan_too(y);
  });
  if (call.choice("reduction") != "batchmean") return reduced(call, losses);
  return reduced(call, losses, x.constant(Real::integer(length_of(x, 0))));
}

/// c·(d - c/2) / β, with d = x - t and c = d kept in [-β, β]. That is d²/2β, and further out |d| -
/// β/2.
Array smooth_l1_loss(const Call& call) {
  const Array x = call.input(), target = tensor_like(call, "target", x);
  require_dtype(x.dtype, Dtypes::floating);
  const Scalar beta = setting(call, "beta", x.dtype);
  require(number_of(call, "beta") >= 0, "loss.beta", "beta is negative");
  return reduced(call, zip({x, target}, x.dtype, [&](Scalars v) {
                   const Scalar d = v[0] - v[1];
                   if (beta.ball().is_zero()) return abs(d);
                   const Scalar c = minimum(maximum(d, -beta), beta);
                   const Scalar y = (c / beta) * (d - 0.5 * c);
                   return allow::on_the_way(y, [&] { return c * (d - 0.5 * c) / beta; });
                 }));
}

}  // namespace

std::vector<Definition> loss_operators() {
  return {{"mse_loss", mse_loss},
          {"cross_entropy", cross_entropy},
          {"nll_loss", nll_loss},
          {"kl_div", kl_div},
          {"smooth_l1_loss", smooth_l1_loss},
          {"binary_cross_entropy_with_logits", binary_cross_entropy}};
}

}  // namespace assay::reference
