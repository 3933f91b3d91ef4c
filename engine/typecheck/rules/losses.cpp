#include "assay/engine/typecheck/rules.hpp"

namespace assay::engine::types {
namespace {

Results reduced(const Inference& in, const Dims& losses) {
  require_dtype(in.first().dtype, Dtypes::floating);
  return {in.first().dtype, in.chose("reduction", "none") ? losses : Dims{}};
}

Results mse_loss(Inference& in) {
  require_same_dtype(in.first(), in.operand("target"));
  return reduced(in, in.broadcast({in.first(), in.operand("target")}));
}

Results cross_entropy(Inference& in) {
  const Shaped x = in.first();
  const Shaped target = in.operand("target");
  require_rank(x, 1);
  const std::int64_t axis = x.rank() == 1 ? 0 : 1;
  Shaped places = x;
  places.dims.erase(places.dims.begin() + axis);
  if (target.dtype != DType::i64) require_same_dtype(x, target);
  in.same_shape(target, target.dtype == DType::i64 ? places : x);
  if (in.has("weight")) in.same_shape(in.operand("weight"), {x.dtype, {x.dims[axis]}});
  return reduced(in, places.dims);
}

Results nll_loss(Inference& in) {
  require(in.operand("target").dtype == DType::i64, "the classes must be i64", Code::dtype);
  return cross_entropy(in);
}

Results binary_cross_entropy(Inference& in) {
  require_same_dtype(in.first(), in.operand("target"));
  in.same_shape(in.first(), in.operand("target"));
  for (const char* parameter : {"weight", "pos_weight"}) {
    if (in.has(parameter)) in.broadcast_to(in.operand(parameter), in.first());
  }
  return reduced(in, in.first().dims);
}

}  // namespace

void add_loss_rules(TypeRules& rules) {
  rules.insert({{"mse_loss", mse_loss},
                {"kl_div", mse_loss},
                {"smooth_l1_loss", mse_loss},
                {"nll_loss", nll_loss},
                {"cross_entropy", cross_entropy},
                {"binary_cross_entropy_with_logits", binary_cross_entropy}});
}

}  // namespace assay::engine::types
