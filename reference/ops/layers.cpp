#include "assay/reference/array/axes.hpp"
#include "assay/reference/array/promotion.hpp"
#include "assay/reference/ops/families.hpp"
#include "assay/reference/ops/settings.hpp"
#include "assay/reference/scalar/arithmetic.hpp"
#include "assay/reference/scalar/choices.hpp"

namespace assay::reference {
namespace {

/// y[..., o] = Σₖ x[..., k] · weight[o, k] + bias[o]
Array linear(const Call& call) {
  const Array x = call.input(), weight = call.array("weight");
  if (weight.rank() == 1) throw NotModelled("a weight that is a vector");
  require(x.rank() > 0 && weight.rank() == 2 && x.shape.back() == weight.shape[1], "matmul.inner",
          "the sizes of {} and {} differ", x.type(), weight.type());
  require_same_dtype(x, weight);
  require_dtype(x.dtype, Dtypes::numeric);
  if (call.has("bias") && weight.shape[0] == 1 && call.array("bias").shape != Shape{1})
    throw NotModelled("a bias that widens the result");
  const Array bias = weights_or(call, "bias", x, {weight.shape[0]}, 0);
  Shape shape = x.shape;
  shape.back() = weight.shape[0];
  return tabulate(x, shape, [&](const Index& at) {
    // This is addmm with beta = 1, and a complex 1 times an infinity has no agreed value.
    const Scalar added = bias({at.back()});
    Line terms{is_complex(x.dtype) && !added.ball().is_finite() ? not_finite(x.dtype, {&added, 1})
                                                                : added};
    Index in_x = at;
    for (in_x.back() = 0; in_x.back() < weight.shape[1]; ++in_x.back())
      terms.push_back(x(in_x) * weight({at.back(), in_x.back()}));
    return total(x, terms);
  });
}

/// y[..., k] = weight[input[...], k]. The row `padding_idx` gets no gradient, though y
/// depends on it, so libraries differ on its tangent.
Array embedding(const Call& call) {
  const Array indices = call.input(), weight = call.array("weight");
  require(weight.rank() == 2, "embedding.rank", "{} is no matrix", weight.type());
  require(indices.dtype == DType::i64 || indices.dtype == DType::i32, "index.dtype",
          "{} is no index", indices.type());
  specify_only_with_elements(weight);
  const std::int64_t rows = weight.shape[0],
                     given = call.has("padding_idx") ? call.integer("padding_idx") : 0;
  if (given < -rows || given >= rows) throw NotModelled("a padding_idx that is no row");
  const std::int64_t held = call.has("padding_idx") && call.tape.assumptions().differentiates
                                ? (given + rows) % rows
                                : -1;
  Shape shape = indices.shape;
  shape.push_back(weight.shape[1]);
  return tabulate(weight, shape, [&](const Index& at) {
    const std::int64_t row =
        position_in(indices({at.begin(), at.end() - 1}).integer(), rows, Negatives::refused);
    const Scalar element = weight({row, at.back()});
    if (row != held) return element;
    call.tape.without_tangent.push_back(element);
    return with_rule(element, {}, {});
  });
}

}  // namespace

std::vector<Definition> layer_operators() { return {{"linear", linear}, {"embedding", embedding}}; }

}  // namespace assay::reference
