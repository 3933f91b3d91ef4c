#include "assay/properties/generate/patterns.hpp"

#include <numeric>

#include "assay/properties/generate/chain.hpp"
#include "assay/properties/generate/idioms.hpp"
#include "assay/properties/generate/shapes.hpp"

namespace assay::properties {
namespace {

/// How often one choice in a pattern is not the usual one.
constexpr double miss = 0.2;

Chain new_input(Draft& draft, const Shape& shape) {
  const Value x = draft.fresh(draft.dtype, shape);
  draft.keep_inputs();
  return {draft, x};
}

/// Mostly with equal sizes, so that a mix-up of axes gives no error of shape.
Shape even_shape(Random& random, std::int64_t rank) {
  Shape shape(rank, random.between(2, rank > 2 ? 4 : 9));
  for (std::int64_t& size : shape) {
    if (random.chance(miss)) size = random.between(1, 5);
  }
  return shape;
}

Shape in_order(std::int64_t rank) {
  Shape order(rank);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

Argument constant(Random& random, double usual) {
  return real_number(random.chance(miss) ? usual * random.pick({-1.0, 0.5, 2.0, 1.01}) : usual);
}

/// A bias or a gain: `usual`, or any other shape that broadcasts.
Chain& with_term(Draft& draft, Chain& chain, std::string_view op, const Shape& usual) {
  if (!chain.end() || !has_operator(draft.scope, op)) return chain;
  Random& random = draft.random;
  const Shape shape = chain.end()->shape;
  const Value term =
      draft.fresh(draft.dtype, random.chance(0.5)   ? usual
                               : random.chance(0.8) ? draw_narrower_shape(random, shape)
                                                    : draw_wider_shape(random, draft.swarm, shape));
  return chain.then(op, {term});
}

Chain activated(Chain chain) {
  return chain.perhaps_any(0.4, {"relu", "relu", "gelu", "sigmoid", "tanh", "leaky_relu", "clamp"});
}

/// A factor of that shape: an input, or one whose axes are swapped, shuffled or left as they were.
Chain factor(Draft& draft, const Shape& shape) {
  Random& random = draft.random;
  const auto rank = std::ssize(shape);
  if (random.chance(0.4)) return new_input(draft, shape);
  Shape order = in_order(rank), stored = shape;
  if (rank > 1 && random.chance(0.5)) std::swap(order[rank - 1], order[rank - 2]);
  if (random.chance(miss)) random.shuffle(order);
  for (std::int64_t axis = 0; axis < rank; ++axis) stored[order[axis]] = shape[axis];
  Chain chain = new_input(draft, stored);
  if (has_operator(draft.scope, "permute"))
    return chain.then("permute", {Argument::integers(order)});
  const auto first = std::ranges::mismatch(order, in_order(rank)).in1 - order.begin();
  return chain.then("transpose", {whole(first % rank), whole(order[first % rank])});
}

Chain product(Draft& draft) {
  Random& random = draft.random;
  const Shape n = even_shape(random, 4);
  const auto shaped = [&](std::int64_t rows, std::int64_t columns) {
    const double turn = random.fraction();
    return turn < 0.15   ? Shape{n[1]}
           : turn < 0.75 ? Shape{rows, columns}
                         : Shape{n[3], rows, columns};
  };
  const Shape left = shaped(n[0], n[1]), right = shaped(n[1], n[2]);
  const auto multiplied = [&] {
    Chain chain = factor(draft, left).perhaps(0.15, "mul", {real_number(0.5)});
    return chain.then("matmul", factor(draft, right));
  };
  Chain y = multiplied().perhaps(0.2, random.pick({"mul", "div"}), {constant(random, 2)});
  if (random.chance(0.15)) y.then(random.pick({"add", "sub"}), multiplied());
  if (random.chance(0.7)) with_term(draft, y, random.chance(miss) ? "sub" : "add", {n[2]});
  return activated(y).perhaps_any(0.15, {"transpose", "permute", "sum"});
}

Chain window(Draft& draft) {
  Random& random = draft.random;
  const std::int64_t axes = random.pick({1, 2, 2, 2}), channels = random.between(1, 3);
  Shape shape(2 + axes, random.between(3, 5)), amounts(2 * (axes + (random.chance(0.1) ? 1 : 0)));
  shape[0] = random.between(1, 2);
  shape[1] = channels;
  for (std::int64_t& amount : amounts) amount = random.pick({0, 1, 1, 1, 2});
  Chain y = new_input(draft, shape);
  std::vector<Argument> padding{Argument::integers(amounts)};
  if (random.chance(miss)) {
    padding.push_back({std::string(random.pick({"reflect", "replicate", "constant"}))});
    if (padding.back().as<std::string>() == "constant") padding.push_back(real_number(-1.5));
  }
  const std::string layer = random.pick({"max_pool", "avg_pool", "conv", "conv"});
  if (layer != "conv" || random.chance(0.5)) y.then("pad", padding);
  if (!y.end()) return y;
  const std::string op = layer + (axes == 1 ? "1d" : "2d");
  Shape size(axes, random.between(2, 3));
  const Argument stride = Argument::integers({random.between(1, 2)}),
                 own_padding = Argument::integers({random.chance(0.3) ? 1 : 0});
  if (layer != "conv") return y.then(op, {Argument::integers(size), stride, own_padding});
  Shape per_channel(1 + axes, 1);
  per_channel[0] = random.between(1, 3);
  size.insert(size.begin(), {per_channel[0], y.end()->shape[1]});
  const Value weight = draft.fresh(draft.dtype, size);
  const Argument bias =
      random.chance(0.5) ? Argument(draft.fresh(draft.dtype, {per_channel[0]})) : Argument{None{}};
  y.then(op, {weight, bias, stride, own_padding});
  if (random.chance(0.5)) with_term(draft, y, random.pick({"add", "mul"}), per_channel);
  return activated(y);
}

/// Activations, written out. The second use of x may be another tensor.
Chain activation(Draft& draft) {
  Random& random = draft.random;
  const Shape shape = draft.shape(1, 3);
  const Chain x = new_input(draft, shape),
              again = random.chance(miss) ? new_input(draft, shape) : x;
  Chain y = x;
  switch (random.below(6)) {
    case 0:
      y.then("div", {constant(random, std::numbers::sqrt2)}).then("erf");
      y.then("add", {constant(random, 1)}).then("mul", again);
      return y.then("mul", {constant(random, 0.5)});
    case 1:
      return y.perhaps(0.5, "mul", {constant(random, 1.702)}).then("sigmoid").then("mul", again);
    case 2:
      y.then("add", {constant(random, 3)}).then("clamp", {real_number(0), constant(random, 6)});
      return y.then("mul", again).then("div", {constant(random, 6)});
    case 3: {
      y.then(random.pick({"gt", "ge", "lt"}), {real_number(0)}).perhaps(0.4, "logical_not");
      const Chain slope = Chain(again).then("mul", {real_number(0.25)});
      return slope.end() ? y.then("where", {*x.end(), *slope.end()}) : slope;
    }
    case 4: return y.then_any({"relu", "clamp", "hardtanh", "abs"}).then_any({"relu", "clamp"});
    default:
      y.then_any({"exp", "abs", "sqrt", "reciprocal", "neg", "pow", "softmax", "sigmoid"});
      return y.then_any({"log", "sqrt", "reciprocal", "neg", "pow", "abs"})
          .perhaps_any(0.4, {"mul"});
  }
}

/// Softmax, layer norm and RMS norm, written out. A reduction may drop its axis, or take another.
Chain normalised(Draft& draft) {
  Random& random = draft.random;
  const Shape shape = even_shape(random, random.between(2, 3));
  const std::int64_t usual = random.chance(miss) ? 0 : -1;
  const auto reduced = [&](Chain chain, std::string_view op) {
    const std::int64_t axis = random.chance(miss / 2) ? -2 : usual;
    return chain.then(op, {Argument::integers({axis}), {Number{!random.chance(miss)}}});
  };
  Chain y = new_input(draft, shape);
  if (random.chance(0.35)) {
    y.then("sub", reduced(y, random.chance(miss) ? "amin" : "amax")).then("exp");
    return y.then("div", reduced(y, "sum")).perhaps(0.2, "log");
  }
  if (random.chance(0.6)) y.then("sub", reduced(y, "mean"));
  Chain spread = reduced(Chain(y).then("pow", {real_number(random.chance(miss) ? 4 : 2)}), "mean");
  spread.then("add", {real_number(random.pick({1e-5, 0.25}))}).then("sqrt");
  y.then("div", spread);
  if (random.chance(0.8)) with_term(draft, y, "mul", {shape.back()});
  return random.chance(0.6) ? with_term(draft, y, "add", {shape.back()}) : y;
}

/// Parts of a tensor, joined again: in order, or not quite.
Chain rejoined(Draft& draft) {
  Random& random = draft.random;
  Shape shape = even_shape(random, random.between(1, 3));
  const std::int64_t axis = random.between(0, std::ssize(shape) - 1), count = random.between(2, 3);
  const std::int64_t length = random.between(1, 3);
  shape[axis] = count * length + (random.chance(miss) ? 1 : 0);
  const Chain x = new_input(draft, shape);
  Argument::List parts;
  for (std::int64_t i = 0; i < count; ++i) {
    const std::int64_t start =
        random.chance(miss) ? random.between(0, shape[axis] - length) : i * length;
    Chain part = Chain(x).then_part(axis, start, length).perhaps_any(miss, {"neg", "relu", "tanh"});
    if (!part.end()) return part;
    parts.push_back(*part.end());
  }
  const std::int64_t along = random.chance(miss) ? -1 : axis;
  Chain y(draft, draft.put(random.chance(miss) ? "stack" : "cat", {{parts}, whole(along)}));
  return y.perhaps_any(0.5, {"subscript", "narrow", "split", "reshape", "sum", "cat"});
}

/// A move, perhaps some work, and a move of the same kind, which may undo the first.
Chain there_and_back(Draft& draft) {
  Random& random = draft.random;
  static const std::vector<std::vector<std::string_view>> kinds{
      {"permute"},
      {"permute", "transpose"},
      {"reshape", "flatten", "squeeze", "unsqueeze"},
      {"expand", "repeat"},
      {"flip", "roll"},
      {"subscript", "narrow", "select"},
      {"pad", "narrow"},
      {"to"},
      {"to"}};
  const std::vector<std::string_view> moves = random.pick(kinds);
  Chain y = new_input(draft, even_shape(random, random.between(2, 3))).then_any(moves);
  y.perhaps_any(0.6, {"add", "mul", "relu", "sum", "amax", "argmax", "softmax", "cat", "pad",
                      "cumsum", "tril", "gather"});
  return y.then_any(moves);
}

/// A tensor that is known when compiling meets one that is not.
Chain folded(Draft& draft) {
  Random& random = draft.random;
  const Shape shape = draft.shape(1, 3);
  const DType dtype = random.chance(miss) ? random.pick(draft.scope.dtypes) : draft.dtype;
  Chain known(draft, draft.put("full", {Argument::integers(shape),
                                        whole(random.pick({0, 0, 1, 1, -1, 2})),
                                        {dtype}}));
  known.perhaps_any(0.4, {"cumsum", "to", "neg", "tril", "pad", "flip"});
  if (!known.end()) return known;
  const Shape fits = known.end()->shape;
  const Chain x = new_input(draft, random.chance(0.4) ? draw_narrower_shape(random, fits) : fits);
  const char* op = random.pick({"add", "sub", "mul", "div", "pow", "maximum", "matmul"});
  return random.chance(0.5) ? known.then(op, x) : Chain(x).then(op, known);
}

}  // namespace

bool append_pattern(Draft& draft) {
  const double turn = draft.random.fraction();
  if (turn < 0.15) return append_attention(draft);
  if (turn < 0.3) {
    append_fused_pattern(draft);
    return draft.program().steps.size() > 1;
  }
  const auto pattern = draft.random.pick({product, product, window, window, activation, normalised,
                                          rejoined, there_and_back, there_and_back, folded});
  return pattern(draft).end() && draft.program().steps.size() > 1;
}

}  // namespace assay::properties
