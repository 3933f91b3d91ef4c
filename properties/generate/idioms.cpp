#include "assay/properties/generate/idioms.hpp"

#include <algorithm>

#include "assay/properties/generate/chain.hpp"

namespace assay::properties {
namespace {

/// From [batch, length, head, feature] to the order that `usual` gives, in one of several ways.
Chain heads(Draft& draft, const Value& x, Shape usual) {
  Chain chain(draft, x);
  Random& random = draft.random;
  if (random.chance(0.15)) std::swap(usual[random.below(3)], usual[random.below(4)]);
  if (random.chance(0.5)) return chain.then("permute", {Argument::integers(usual)});
  chain.then("transpose", {whole(1), whole(2)});
  return usual.back() == 3 ? chain : chain.then("transpose", {whole(-2), whole(-1)});
}

bool attend(Draft& draft) {
  Random& random = draft.random;
  const std::int64_t length = random.between(2, 4);
  const Shape shape{random.between(1, 2), length,
                    random.chance(0.6) ? length : random.between(1, 3),
                    random.chance(0.3) ? length : random.between(2, 6)};
  const auto projected = [&](const Shape& order) {
    return heads(draft, draft.fresh(draft.dtype, shape), order);
  };
  Chain scores = projected({0, 2, 1, 3});
  scores.then("matmul", projected({0, 2, 3, 1}));
  if (random.chance(0.85))
    scores.then(random.pick({"mul", "div"}), {real_number(random.pick({0.125, 0.4, 2.0, -1.5}))});
  if (random.chance(0.25)) scores.then("add", {draft.scores(draft.dtype, {length, length})});
  scores.then("softmax", {whole(random.chance(0.85) ? -1 : -2)});
  return scores.then("matmul", projected({0, 2, 1, 3})).end().has_value();
}

void attention(Draft& draft) { attend(draft); }

void normalisation(Draft& draft) {
  Random& random = draft.random;
  const Value x = draft.fresh(draft.dtype, draft.shape(2, 3));
  const auto mean_of = [&](Chain chain) {
    return chain.then("mean", {Argument::integers({random.chance(0.85) ? -1 : 0}), {Number{true}}});
  };
  Chain centred(draft, x);
  if (random.chance(0.6)) centred.then("sub", mean_of(centred));
  Chain spread = mean_of(Chain(centred).then("mul", centred));
  spread.then("add", {real_number(random.pick({1e-5, 1e-2}))});
  const bool divides = random.chance(0.5);
  centred.then(divides ? "div" : "mul", spread.then(divides ? "sqrt" : "rsqrt"));
  if (random.chance(0.5)) centred.then("mul", {draft.fresh(x.dtype, {x.shape.back()})});
}

void layer(Draft& draft) {
  const Signature* op = find_signature(draft.random.pick({"conv1d", "conv2d", "linear", "matmul"}));
  if (std::ranges::count(draft.scope.operators, op) == 0 || !try_step(draft, *op)) return;
  Chain(draft, draft.last())
      .then_any({"batch_norm", "batch_norm", "add", "mul"})
      .then_any({"relu", "gelu", "silu", "hardtanh", "add", "max_pool2d", "avg_pool2d"});
}

void reductions(Draft& draft) {
  Chain(draft, draft.fresh(draft.dtype, draft.shape(3, 4)))
      .then(draft.random.pick({"sum", "mean", "amax", "amin"}),
            {Argument::integers({draft.random.between(-1, 1)})})
      .then_any(
          {"argmax", "argmin", "amax", "amin", "sum", "var", "cumsum", "max", "softmax", "prod"});
}

}  // namespace

void append_identity(Draft& draft, const Value& x) {
  Chain chain(draft, x);
  const auto number = [&](std::int64_t n) {
    return is_inexact(x.dtype) && draft.random.chance(0.5) ? real_number(static_cast<double>(n))
                                                           : whole(n);
  };
  switch (draft.random.below(9)) {
    case 0:
    case 1: chain.then(draft.random.pick({"mul", "div", "pow"}), {number(1)}); break;
    case 2: chain.then(draft.random.pick({"add", "sub"}), {number(0)}); break;
    case 3:
      chain.then("to", {{draft.random.pick(draft.scope.dtypes)}}).then("to", {{x.dtype}});
      break;
    case 4: chain.then("neg").then("neg"); break;
    case 5:
      chain.then("transpose", {whole(0), whole(-1)}).then("transpose", {whole(-1), whole(0)});
      break;
    case 6: chain.then("flatten").then("reshape", {Argument::integers(x.shape)}); break;
    case 7: draft.put("cat", {{Argument::List{x}}}); break;
    default: chain.then("repeat", {Argument::integers(Shape(x.shape.size(), 1))});
  }
}

bool append_attention(Draft& draft) { return attend(draft); }

void append_fused_pattern(Draft& draft) {
  draft.random.pick({attention, normalisation, layer, reductions, reductions})(draft);
}

}  // namespace assay::properties
