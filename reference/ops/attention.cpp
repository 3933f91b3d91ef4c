#include "assay/reference/allowances/hooks.hpp"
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

Shape batch_axes(const Array& x) { return {x.shape.begin(), x.shape.end() - 2}; }

Array operand_of(const Call& call, const char* parameter) {
  Array x = tensor_like(call, parameter, call.array("query"));
  if (x.rank() < 2) throw NotModelled("attention on a vector");
  specify_only_with_samples(x, x.rank() - 2);
  specify_only_if_finite(x);
  return x;
}

/// Keys or values. With grouped queries, neighbouring heads of the query share one of theirs.
Array for_each_head(const Call& call, const char* parameter, const Array& query) {
  Array x = operand_of(call, parameter);
  if (!call.flag("enable_gqa")) return x;
  if (x.rank() < 3 || query.rank() < 3 || x.shape.end()[-3] == 0 || query.shape.end()[-3] == 0 ||
      query.shape.end()[-3] % x.shape.end()[-3] != 0)
    throw NotModelled("grouped queries whose heads do not divide");
  const std::int64_t sharing = query.shape.end()[-3] / x.shape.end()[-3];
  Shape shape = x.shape;
  shape.end()[-3] *= sharing;
  return tabulate(x, shape, [&](Index at) {
    at.end()[-3] /= sharing;
    return x(at);
  });
}

Array in_batches(const Array& x, Shape batch) {
  batch.insert(batch.end(), x.shape.end() - 2, x.shape.end());
  return broadcast_to(x, batch);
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
      broadcast_shape(given.shape, shape) != shape)
    throw NotModelled("a mask beside is_causal, or one that does not fit the scores");
  if (given.dtype != DType::boolean) tensor_like(call, "attn_mask", query);
  return map(broadcast_to(given, shape), query.dtype, [&](Scalar each) {
    if (given.dtype == DType::boolean) return each.centre() != 0 ? query.constant(0) : Scalar();
    if (each.centre() == -unbounded) return Scalar();
    specify_only_if_finite({.elements = {each}});
    return each;
  });
}

/// bias + scale · Σ products
Scalar score(const Array& like, Scalar bias, Scalar scale, const Line& products) {
  Line terms;
  for (const Scalar product : products)
    terms.push_back(allow::rounding(Allowance::scaled_factors, scale * product));
  return bias +
         allow::on_the_way(total(like, terms), [&] { return scale * total(like, products); });
}

/// Libraries hide a score by adding -inf. Its weight is then 0, but a row's weights are still
/// computed from each other, so one overflow among them gives NaN.
Scalar hidden_weight(const Array& like, Line row) {
  for (Scalar& each : row) each = 0.0 * each;
  return total(like, row);
}

/// softmax(scale · q·kᵀ + mask) · v. A query that sees no key gives zeros.
Array attention(const Call& call) {
  Array q = operand_of(call, "query");
  require_dtype(q.dtype, Dtypes::floating);
  if (number_of(call, "dropout_p") != 0) throw NotModelled("attention with dropout");
  Array k = for_each_head(call, "key", q), v = for_each_head(call, "value", q);
  const Shape scored = broadcast_shape(batch_axes(q), batch_axes(k)),
              batch = broadcast_shape(scored, batch_axes(v));
  if (call.has("attn_mask") && scored != batch)
    throw NotModelled("a mask beside values that widen the batch");
  if (element_count(batch) == 0 && batch_axes(q) != batch)
    throw NotModelled("queries that are broadcast to an empty batch");
  for (Array* x : {&q, &k, &v}) *x = in_batches(*x, batch);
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
    Line weights = seen.empty() ? Line{} : softmax(seen_scores);
    std::ranges::transform(weights, weights.begin(), allow::rounded_weight);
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
