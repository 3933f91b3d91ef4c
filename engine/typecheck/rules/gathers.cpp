// Reading and writing along one axis, through a tensor of indices.

#include <utility>

#include "assay/engine/typecheck/rules.hpp"

namespace assay::engine::types {
namespace {

bool is_index_dtype(DType dtype) { return dtype == DType::i64 || dtype == DType::i32; }

/// The index has the rank of `x`, and is no larger on any axis but `free_axis`. PyTorch asks
/// nothing of an empty index.
void check_within(Inference& in, const Shaped& x, std::int64_t free_axis) {
  const Shaped index = with_an_axis(in.operand("index"));
  const Dims bounds = with_an_axis(x).dims;
  Dims sizes = index.dims;
  sizes.insert(sizes.end(), bounds.begin(), bounds.end());
  const auto fits = [rank = index.dims.size(), free_axis](Sizes n) {
    bool within = n.size() == 2 * rank;
    for (std::size_t axis = 0; within && axis < rank; ++axis)
      within = std::cmp_equal(axis, free_axis) ? n[rank + axis] > 0 : n[axis] <= n[rank + axis];
    return within || product(n.first(rank)) == 0;
  };
  in.check(sizes, fits, "the index does not lie within the tensor");
}

Results gather(Inference& in) {
  const Shaped index = in.operand("index");
  if (!is_index_dtype(index.dtype))
    in.check(index.dims, [](Sizes n) { return product(n) == 0; }, "the index must be i64 or i32");
  check_within(in, in.first(), axis_in(in.integer("dim"), in.first().rank()));
  return {in.first().dtype, index.dims};
}

Results scatter(Inference& in) {
  gather(in);
  const Shaped source = in.operand("src");
  if (source.number) return in.first();
  require_same_dtype(in.first(), source);
  check_within(in, source, -1);
  return in.first();
}

Results scatter_reduce(Inference& in) {
  if (in.chose("reduce", "mean")) require_dtype(in.first().dtype, Dtypes::numeric);
  if (in.chose("reduce", "amax") || in.chose("reduce", "amin"))
    require_dtype(in.first().dtype, Dtypes::ordered);
  return scatter(in);
}

/// Rank 0 counts as one element of rank 1.
Shaped selection(Inference& in) {
  const Shaped index = in.operand("index");
  require(is_index_dtype(index.dtype), "the index must be i64 or i32", Code::dtype);
  require_rank(index, 0, 1);
  Shaped y = with_an_axis(in.first());
  y.dims[axis_in(in.integer("dim"), y.rank())] = with_an_axis(index).dims.front();
  return y;
}

Results index_select(Inference& in) {
  const Shaped y = selection(in);
  if (in.first().rank() > 0) return y;
  in.equal(y.dims.front(), in.size(1));
  return in.first();
}

Results index_add(Inference& in) {
  require_same_dtype(in.first(), in.operand("source"));
  in.same_shape(selection(in), with_an_axis(in.operand("source")));
  return in.first();
}

Results index_fill(Inference& in) {
  require(in.operand("index").dtype == DType::i64, "the index must be i64", Code::dtype);
  selection(in);
  require_rank(in.operand("value"), 0, 0);
  if (is_complex(in.operand("value").dtype)) require_dtype(in.first().dtype, Dtypes::complex);
  return in.first();
}

}  // namespace

void add_gather_rules(TypeRules& rules) {
  rules.insert({{"gather", gather},
                {"scatter", scatter},
                {"scatter_add", scatter},
                {"scatter_reduce", scatter_reduce},
                {"index_select", index_select},
                {"index_add", index_add},
                {"index_fill", index_fill}});
}

}  // namespace assay::engine::types
