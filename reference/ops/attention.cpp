#include "assay/reference/array/axes.hpp"
#include "assay/reference/array/broadcast.hpp"
#include "assay/reference/array/promotion.hpp"
#include "assay/reference/ops/families.hpp"
#include "assay/reference/ops/settings.hpp"
#include "assay/reference/scalar/arithmetic.hpp"
#include "assay/reference/scalar/exponentials.hpp"
#include "assay/reference/scalar/functions.hpp"

namespace assay::reference {
namespace {

Index with_last(Index at, std::int64_t row, std::int64_t column) {
  at.end()[-2] = row;
  at.back() = column;
  return at;
}

/// Keys or values with a head for each of the query's. With grouped queries, neighbours share one.
Array for_each_head(const Call& call, const char* parameter, const Array& query) {
  const Array x = tensor_like(call, parameter, query);
  specify_only_with_elements(x);
  specify_only_if_finite(x);
  if (x.rank() != query.rank()) throw Unspecified("attention on tensors of different ranks");
  Shape shape = with_last(query.shape, x.shape.end()[-2], x.shape.back());
  const bool is_grouped = call.flag("enable_gqa");
  if (is_grouped && x.rank() < 3) throw Unspecified("grouped queries without heads");
  const std::int64_t sharing =
      is_grouped ? std::max<std::int64_t>(shape.end()[-3] / x.shape.end()[-3], 1) : 1;
  Shape widened_shape = x.shape;
  if (is_grouped) widened_shape.end()[-3] *= sharing;
  if (widened_shape != shape) throw Unspecified("attention on batches that differ");
  return tabulate(x, shape, [&](Index at) {
    if (is_grouped) at.end()[-3] /= sharing;
    return x(at);
  });
}

/// What is added to each score, or nothing where the query may not see the key.
Array biases(const Call& call, const Array& query, const Shape& shape) {
  if (!call.has("attn_mask")) {
    const Scalar zero = query.constant(0);
    return tabulate(query, shape, [&](const Index& at) {
      return call.flag("is_causal") && at.back() > at.end()[-2] ? Scalar() : zero;
    });
  }
  const Array given = call.array("attn_mask");
  if (call.flag("is_causal") || given.rank() < 2 || given.rank() > query.rank() ||
      given.elements.empty() || broadcast_shape(given.shape, shape) != shape)
    throw Unspecified("a mask beside is_causal, or one that does not fit the scores");
  if (given.dtype != DType::boolean) tensor_like(call, "attn_mask", query);
  return map(broadcast_to(given, shape), query.dtype, [&](Scalar each) {
    if (given.dtype == DType::boolean) return each.centre() != 0 ? query.constant(0) : Scalar();
    if (each.centre() == -unbounded) return Scalar();
    specify_only_if_finite({.elements = {each}});
    return each;
  });
}

/// bias + scale · Σ products. Libraries may add the products up before they scale them, or scale
/// each factor by the root of the scale, which rounds four times.
Scalar score(const Array& like, Scalar bias, Scalar scale, const Line& products) {
  const Width u = bias.tape().carried(like.dtype).unit_roundoff;
  Line terms{bias};
  for (const Scalar product : products) {
    const Scalar term = scale * product;
    terms.push_back(widened(term, u * term.ball().magnitude()));
  }
  const Scalar y = total(like, terms);
  return total(like, products).ball().strained ? strained(y) : y;
}

/// Libraries hide a score by adding -inf. Its weight is then 0, but a row's weights are still
/// computed from each other, so one overflow among them gives NaN.
Scalar hidden_weight(const Array& like, Line row) {
  for (Scalar& each : row) each = 0.0 * each;
  return total(like, row);
}

/// softmax(scale · q·kᵀ + mask) · v. A query that sees no key gives zeros.
Array attention(const Call& call) {
  const Array q = call.array("query");
  specify_only_with_elements(q);
  specify_only_if_finite(q);
  require_dtype(q.dtype, Dtypes::floating);
  if (q.rank() < 2 || number_of(call, "dropout_p") != 0)
    throw Unspecified("attention with dropout, or on a vector");
  const Array k = for_each_head(call, "key", q), v = for_each_head(call, "value", q);
  const std::int64_t keys = k.shape.end()[-2], depth = q.shape.back();
  require(k.shape.back() == depth && v.shape.end()[-2] == keys, "attention.sizes",
          "the sizes of {}, {} and {} differ", q.type(), k.type(), v.type());
  const Scalar scale = call.has("scale") ? setting(call, "scale", q.dtype)
                                         : q.constant(1.0 / sqrt(Real::integer(depth)));
  const Array bias = biases(call, q, with_last(q.shape, q.shape.end()[-2], keys));

  Array y{q.tape, q.dtype, with_last(q.shape, q.shape.end()[-2], v.shape.back())};
  for_each_index(with_last(q.shape, q.shape.end()[-2], 1), [&](const Index& at) {
    const std::int64_t row = at.end()[-2];
    Shape seen, hidden;
    Line scores, seen_scores;
    for (std::int64_t j = 0; j < keys; ++j) {
      Line products;
      for (std::int64_t e = 0; e < depth; ++e)
        products.push_back(q(with_last(at, row, e)) * k(with_last(at, j, e)));
      const Scalar added = bias(with_last(at, row, j));
      scores.push_back(score(q, added ? added : q.constant(0), scale, products));
      if (added) seen_scores.push_back(scores.back());
      (added ? seen : hidden).push_back(j);
    }
    const Line weights = seen.empty() ? Line{} : softmax(seen_scores);
    const Scalar nothing = hidden.empty() ? Scalar() : hidden_weight(q, scores);
    for (std::int64_t e = 0; e < v.shape.back(); ++e) {
      Line terms;
      for (std::size_t i = 0; i < seen.size(); ++i)
        terms.push_back(weights[i] * v(with_last(at, seen[i], e)));
      for (const std::int64_t j : hidden) terms.push_back(nothing * v(with_last(at, j, e)));
      y.elements.push_back(total(q, terms));
    }
  });
  return y;
}

}  // namespace

std::vector<Definition> attention_operators() {
  return {{"scaled_dot_product_attention", attention}};
}

}  // namespace assay::reference
