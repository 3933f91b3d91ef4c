// Reductions, scans, and the operators that order elements.

#include "assay/engine/tensor/promotion.hpp"
#include "assay/engine/typecheck/rules.hpp"

namespace assay::engine::types {
namespace {

using enum Dtypes;

enum class Empty { allowed, refused };

/// With no dim, every axis is reduced.
Dims reduced(Inference& in, Empty empty = Empty::allowed) {
  const Shaped x = in.first();
  const Shape dims = in.integers("dim");
  const std::vector<bool> named = axes_in(dims, x.rank());
  Dims kept;
  for (std::int64_t axis = 0; axis < x.rank(); ++axis) {
    if (!dims.empty() && !named[axis]) {
      kept.push_back(x.dims[axis]);
      continue;
    }
    if (empty == Empty::refused)
      in.check({x.dims[axis]}, [](Sizes n) { return n[0] > 0; }, "it cannot reduce an empty axis");
    if (in.flag("keepdim")) kept.push_back(in.size(1));
  }
  return kept;
}

Results with_indices(const Shaped& values) {
  return std::vector{values, Shaped{DType::i64, values.dims}};
}

TypeRule total(Dtypes inputs, Dtypes totals) {
  return [=](Inference& in) -> Results {
    const DType dtype = in.dtype_or(as_total(in.first().dtype));
    require_dtype(in.first().dtype, inputs);
    require_dtype(dtype, totals);
    return {dtype, reduced(in)};
  };
}

Shaped extreme(Inference& in, Dtypes allowed) {
  require_dtype(in.first().dtype, allowed);
  return {in.first().dtype, reduced(in, Empty::refused)};
}

Results extreme_value(Inference& in) { return extreme(in, ordered); }
Results extreme_index(Inference& in) { return {DType::i64, extreme(in, real_numeric).dims}; }
Results max(Inference& in) {
  return in.has("dim") ? with_indices(extreme(in, ordered)) : extreme_value(in);
}

Results median(Inference& in) {
  if (in.has("dim")) return with_indices(extreme(in, real_numeric));
  require_dtype(in.first().dtype, real_numeric);
  return {in.first().dtype, reduced(in)};
}

Results quantifier(Inference& in) {
  const Shaped x = in.first();
  const bool takes_no_axis = in.has("dim") && in.integers("dim").empty();
  return {x.dtype == DType::u8 ? x.dtype : DType::boolean, takes_no_axis ? x.dims : reduced(in)};
}

Results variance(Inference& in) {
  require_dtype(in.first().dtype, inexact);
  return {part_dtype(in.first().dtype), reduced(in)};
}

Results vector_norm(Inference& in) {
  const DType given = in.first().dtype;
  const DType dtype = in.dtype_or(given);
  require_dtype(given, inexact);
  require(category(dtype) == category(given) && promote(given, dtype) == dtype,
          "dtype must widen the input's", Code::dtype);
  require_dtype(in.operand("ord").dtype, ordered);
  const double order = as_double(*in.operand("ord").number);
  return {part_dtype(dtype),
          reduced(in, order < 0 || std::isinf(order) ? Empty::refused : Empty::allowed)};
}

Results logsumexp(Inference& in) { return {as_inexact(in.first().dtype), reduced(in)}; }

Shaped along_dim(const Inference& in, DType dtype, Dtypes allowed) {
  require_dtype(dtype, allowed);
  axis_in(in.integer("dim"), in.first().rank());
  return {dtype, in.first().dims};
}

Results running_total(Inference& in) {
  return along_dim(in, in.dtype_or(as_total(in.first().dtype)), numeric);
}
Results logcumsumexp(Inference& in) { return along_dim(in, in.first().dtype, inexact); }
Results softmax(Inference& in) { return along_dim(in, in.dtype_or(in.first().dtype), floating); }
Results sort(Inference& in) { return with_indices(along_dim(in, in.first().dtype, ordered)); }

Results topk(Inference& in) {
  Shaped y = along_dim(in, in.first().dtype, real_numeric);
  const std::int64_t axis = axis_in(in.integer("dim"), y.rank());
  const Dim k = in.size(in.integer("k"));
  in.check(
      {k, with_an_axis(y).dims[axis]}, [](Sizes n) { return n[0] <= n[1]; }, "k exceeds the axis");
  if (y.rank() > 0) y.dims[axis] = k;
  return with_indices(y);
}

Results searchsorted(Inference& in) {
  const Shaped sequence = in.first();
  const Shaped values = in.operand("values");
  require_rank(sequence, 1);
  if (sequence.rank() > 1) require_rank(values, sequence.rank(), sequence.rank());
  for (std::int64_t axis = 0; axis + 1 < sequence.rank(); ++axis)
    in.equal(sequence, axis, values, axis);
  require(!in.flag("right") || !in.chose("side", "left"), "right contradicts side");
  require_dtype(common_dtype({sequence, values}), real_numeric);
  if (in.has("sorter")) {
    require(in.operand("sorter").dtype == DType::i64, "the sorter must be i64", Code::dtype);
    in.same_shape(sequence, in.operand("sorter"));
  }
  return {in.flag("out_int32") ? DType::i32 : DType::i64, values.dims};
}

Results normalize(Inference& in) {
  require_dtype(in.first().dtype, inexact);
  axis_in(in.integer("dim"), in.first().rank());
  return in.first();
}

}  // namespace

void add_reduction_rules(TypeRules& rules) {
  add_rows(rules, {
                      {{"sum", "prod"}, total(any, any)},
                      {{"mean"}, total(any, inexact)},
                      {{"nansum"}, total(ordered, ordered)},
                      {{"nanmean"}, total(floating, floating)},
                      {{"amax", "amin"}, extreme_value},
                      {{"argmax", "argmin"}, extreme_index},
                      {{"max", "min"}, max},
                      {{"median"}, median},
                      {{"any", "all"}, quantifier},
                      {{"var", "std"}, variance},
                      {{"vector_norm"}, vector_norm},
                      {{"logsumexp"}, logsumexp},
                      {{"cumsum", "cumprod"}, running_total},
                      {{"logcumsumexp"}, logcumsumexp},
                      {{"softmax", "log_softmax"}, softmax},
                      {{"sort", "cummax"}, sort},
                      {{"argsort"}, [](Inference& in) { return sort(in).back(); }},
                      {{"topk"}, topk},
                      {{"normalize"}, normalize},
                      {{"searchsorted"}, searchsorted},
                  });
}

}  // namespace assay::engine::types
