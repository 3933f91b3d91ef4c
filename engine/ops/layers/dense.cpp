#include <cmath>

#include "assay/engine/ops/activations.hpp"
#include "assay/engine/ops/arguments.hpp"
#include "assay/engine/ops/binary.hpp"
#include "assay/engine/ops/casts.hpp"
#include "assay/engine/ops/creation.hpp"
#include "assay/engine/ops/indexing.hpp"
#include "assay/engine/ops/layers.hpp"
#include "assay/engine/ops/logic.hpp"
#include "assay/engine/ops/products.hpp"
#include "assay/engine/ops/reductions.hpp"
#include "assay/engine/ops/shape.hpp"
#include "assay/engine/ops/ternary.hpp"

namespace assay::engine {
namespace {

/// Repeats each head, until there are as many as the query has.
Tensor with_heads_of(const Call& call, const Tensor& x, const Tensor& query) {
  call.require(x.rank() > 2 && query.rank() > 2, "grouped queries need an axis of heads");
  const std::int64_t wanted = query.shape().end()[-3];
  const std::int64_t heads = x.shape().end()[-3];
  call.require(heads > 0 && wanted % heads == 0,
               "the heads of the keys do not divide those of the query");
  return index_select(x, -3,
                      floor_divide(arange(wanted), std::max<std::int64_t>(wanted / heads, 1)));
}

Tensor attention_weights(Tensor scores, const std::optional<Tensor>& mask, bool is_causal) {
  if (!mask && !is_causal) return softmax(scores, -1);
  Tensor seen = ones({scores.shape().end() - 2, scores.shape().end()}, DType::boolean);
  if (is_causal) seen = tril(seen);
  if (mask && mask->dtype() == DType::boolean) {
    seen = logical_and(seen, *mask);
  } else if (mask) {
    seen = logical_and(seen, ne(*mask, -HUGE_VAL));
    scores += to(*mask, scores.dtype());
  }
  // A query that sees no key gets equal scores, and then no weights.
  const Tensor hidden = to(where(any(seen, {-1}, true), -HUGE_VAL, 0.0), scores.dtype());
  return where(seen, softmax(where(seen, scores, hidden), -1), 0);
}

}  // namespace

Tensor linear(const Tensor& x, const Tensor& weight, const std::optional<Tensor>& bias) {
  const Call call{"linear", {x, weight}};
  call.require(x.rank() > 0 && weight.rank() == 2 && x.shape().back() == weight.shape()[1],
               "the inner sizes differ");
  call.require(x.dtype() == weight.dtype(), "the dtypes differ");
  require_arithmetic(call, x.dtype());
  require_type(call, "bias", bias, x.dtype(), {weight.shape()[0]});
  const Tensor y = matmul(widen(x), transpose(widen(weight), 0, 1));
  return to(bias ? y + widen(*bias) : y, x.dtype());
}

Tensor embedding(const Tensor& positions, const Tensor& weight,
                 std::optional<std::int64_t> padding_idx) {
  const Call call{"embedding", {positions, weight}};
  call.require(weight.rank() == 2, "the weight is no matrix");
  const Tensor flat = reshape(positions, {positions.size()});
  Tensor rows = index_select(weight, 0, flat);
  if (padding_idx && rows.is_traced()) {
    const std::int64_t held = *padding_idx + (*padding_idx < 0 ? weight.shape()[0] : 0);
    rows = where(unsqueeze(eq(flat, held), 1), rows.detached(), rows);
  }
  Shape shape = positions.shape();
  shape.push_back(weight.shape()[1]);
  return reshape(rows, shape);
}

Tensor scaled_dot_product_attention(const Tensor& query, const Tensor& key, const Tensor& value,
                                    const std::optional<Tensor>& mask, const Number& dropout,
                                    bool is_causal, const std::optional<Number>& scale,
                                    bool grouped) {
  const Call call{"scaled_dot_product_attention", {query, key, value}};
  const DType dtype = query.dtype();
  call.require_defined(is_floating(dtype), dtype);
  call.require(key.dtype() == dtype && value.dtype() == dtype, "the dtypes differ");
  call.require(query.rank() > 1 && key.rank() > 1 && value.rank() > 1,
               "each must have two axes or more");
  call.require(query.shape().back() == key.shape().back() &&
                   key.shape().end()[-2] == value.shape().end()[-2],
               "the sizes differ");
  call.require(as_double(dropout) == 0, "the engine draws no random numbers, so it has no dropout");
  call.require(!(mask && is_causal), "it takes a mask or is_causal, and not both");
  const auto headed = [&](const Tensor& x) {
    return grouped ? with_heads_of(call, widen(x), query) : widen(x);
  };

  Tensor scores = matmul(widen(query), transpose(headed(key), -2, -1)) *
                  scale.value_or(1 / std::sqrt(static_cast<double>(query.shape().back())));
  return to(matmul(attention_weights(std::move(scores), mask, is_causal), headed(value)), dtype);
}

}  // namespace assay::engine
