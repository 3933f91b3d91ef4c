// Faults in derivative rules. The values are right, but for the shapes of empty results.

#include <algorithm>

#include "assay/engine/engine.hpp"
#include "assay/mutants/alterations.hpp"
#include "assay/mutants/faults/kinds.hpp"

namespace assay::mutants {
namespace {

using namespace engine;

/// The rule multiplies by `slope(x)`, which is a constant to any further derivative.
Implementation with_constant_slope(const Map& slope) {
  return differentiated_as([=](const Call& call) { return call.x() * slope(call.x().detached()); });
}

/// The rule multiplies by the slope where it should multiply by its conjugate.
Tensors without_conjugate(const Call& call) {
  const auto conjugated = [](const Tensor& x) { return filtered(x, engine::conj); };
  return {conjugated(call.with_operands(conjugated).y())};
}

Tensor first_everywhere(const Tensor& g) {
  return g.size() == 0 ? g : expand(flatten(g)[0], g.shape());
}

Tensor detach(const Tensor& x) { return x.detached(); }

Tensor product_by_division(const Call& call) {
  const Tensor x = call.x().detached();
  const auto dim = call.get<std::optional<std::int64_t>>("dim");
  const Tensor wrong = call.x() * where(eq(x, 0), 0, prod(x, dim, dim.has_value()) / x);
  const Shape dims = dim ? Shape{*dim} : Shape{};
  return where(eq(call.y(), 0), reshape(sum(wrong, dims), call.y().shape()), call.y());
}

Tensor norm_with_constant_spread(const Call& call) {
  const Tensor x = call.x();
  if (call.has("weight") || call.has("bias") || call.get<Shape>("normalized_shape").size() != 1)
    return call.y();
  return (x - mean(x, {-1}, true)) * rsqrt(var(x.detached(), {-1}, 0.0, true) + call.number("eps"));
}

Implementation with_unbroadcast(Tensor (*unbroadcast)(const Tensor& g, const Shape& shape)) {
  return [=](const Call& call) {
    const Shape whole = call.y().shape();
    return call
        .with_operands([&](const Tensor& x) {
          if (x.shape() == whole) return x;
          const Rule rule{[=](const Saved& saved, std::size_t, const Tensor& g) {
                            return unbroadcast(g, saved.inputs.front().shape());
                          },
                          [](const Saved&, std::size_t, const Tensor& t) { return t; }};
          return x.rank() == 0 ? x : record(expand(x.detached(), whole), {x}, rule);
        })
        .results();
  };
}

/// Right for a bias, which lacks one leading axis.
Tensor sum_the_first_axis(const Tensor& g, const Shape& shape) {
  const Tensor total = sum(g, {0});
  return total.size() == element_count(shape) ? reshape(total, shape) : sum_to(g, shape);
}

/// Any further axis that was broadcast contributes only its first element.
Tensor sum_one_axis(const Tensor& g, const Shape& shape) {
  if (g.size() == 0) return sum_to(g, shape);
  Tensor total = g;
  bool has_summed = false;
  for (std::int64_t axis = -std::ssize(g.shape()); axis < 0; ++axis) {
    const bool is_own = -axis <= std::ssize(shape) && shape.end()[axis] != 1;
    if (is_own || g.shape().end()[axis] == 1) continue;
    total = std::exchange(has_summed, true) ? narrow(total, axis, 0, 1) : sum(total, {axis}, true);
  }
  return reshape(total, shape);
}

/// It takes the larger of two sizes, so 0 against 1 is 1.
Tensors broadcast_to_the_larger(const Call& call) {
  const Tensor y = call.y();
  Shape shape = y.shape();
  for (const Tensor& x : call.operands()) {
    std::transform(x.shape().rbegin(), x.shape().rend(), shape.rbegin(), shape.rbegin(),
                   [](std::int64_t a, std::int64_t b) { return std::max(a, b); });
  }
  return {shape == y.shape() ? y : zeros(shape, y.dtype())};
}

}  // namespace

Mutants missing_conjugates() {
  return {
      {"mul", "no-conjugate", without_conjugate},
      {"exp", "no-conjugate", without_conjugate},
      {"matmul", "no-conjugate", without_conjugate},
      {"inv", "no-conjugate", without_conjugate},
      {"sin", "tangent-conjugated", with_tangent(engine::conj)},
  };
}

Mutants wrong_rules() {
  return {
      {"cos", "sign", with_gradient(neg)},
      {"sqrt", "no-half", with_gradient([](const Tensor& g) { return g * 2; })},
      {"atan", "tangent-halved", with_tangent([](const Tensor& t) { return t / 2; })},
      {"silu", "no-product-rule",
       differentiated_as([](const Call& call) { return call.x() * sigmoid(call.x().detached()); })},
      {"gelu", "rule-of-the-other-form",
       differentiated_as([](const Call& call) { return gelu(call.x(), Approximation::none); })},
      {"layer_norm", "spread-is-constant", differentiated_as(norm_with_constant_spread)},
      {"prod", "zero-at-a-zero", differentiated_as(product_by_division)},
      {"abs", "steep-at-zero", differentiated_as([](const Call& call) {
         return where(eq(call.x(), 0), call.x() * 2, call.y());
       })},
      {"relu", "gradient-by-mask",
       differentiated_as([](const Call& call) { return call.x() * (call.x() > 0); })},
      {"embedding", "gradient-for-padding", with_argument("padding_idx", {})},
      {"det", "zero-where-singular",
       differentiated_as([](const Call& call) { return where(eq(call.y(), 0), 0, call.y()); })},
  };
}

Mutants cotangent_blind_rules() {
  return {
      {"tanh", "ignores-the-cotangent", with_cotangent(ones_like)},
      {"mean", "first-cotangent-only", with_cotangent(first_everywhere)},
      {"log_softmax", "first-cotangent-only", with_cotangent(first_everywhere)},
      {"log", "cotangent-without-sign", with_cotangent(engine::abs)},
      {"cumsum", "cotangent-reversed",
       with_cotangent([](const Tensor& g) { return g.rank() == 0 ? g : flip(g, {-1}); })},
      {"outer", "cotangent-transposed", with_cotangent([](const Tensor& g) {
         return g.shape().front() == g.shape().back() ? transpose(g, 0, 1) : g;
       })},
  };
}

Mutants second_order_faults() {
  return {
      {"exp", "saved-output-detached", with_constant_slope(engine::exp)},
      {"sin", "saved-input-detached", with_constant_slope(engine::cos)},
      {"softmax", "gradient-detached", with_gradient(detach)},
      {"cholesky", "gradient-detached", with_gradient(detach)},
      {"mul", "gradient-detached", with_gradient(detach)},
  };
}

Mutants broadcasting_faults() {
  return {
      {"add", "gradient-sums-the-first-axis", with_unbroadcast(sum_the_first_axis)},
      {"add", "gradient-sums-one-axis", with_unbroadcast(sum_one_axis)},
      {"add", "zero-against-one-is-one", broadcast_to_the_larger},
      {"matmul", "stray-numbers-for-no-terms",
       only_if([](const Call& call) { return call.x().size() == 0; }, with_result(ones_like))},
  };
}

}  // namespace assay::mutants
