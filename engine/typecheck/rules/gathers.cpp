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

Results index_copy(Inference& in) {
  require(in.operand("index").dtype == DType::i64, "the index must be i64", Code::dtype);
  return index_add(in);
}

Results into_view(Inference& in, const Shaped& view) {
  require_same_dtype(view, in.operand("src"));
  in.same_shape(view, in.operand("src"));
  return in.first();
}

/// The view's parameters have the same names.
TypeRule into(const char* view) {
  return [view](Inference& in) { return into_view(in, (*find_type_rule(view))(in).front()); };
}

Results slice_scatter(Inference& in) {
  Shaped view = in.first();
  require_rank(view, 1);
  const auto bound = [&](const char* name) {
    return in.has(name) ? std::optional(in.integer(name)) : std::nullopt;
  };
  Dim& size = view.dims[axis_in(in.integer("dim"), view.rank())];
  size = sliced_size(in, size, {bound("start"), bound("end"), bound("step")});
  return into_view(in, view);
}

Results masked_scatter(Inference& in) {
  require(in.operand("mask").dtype == DType::boolean, "the mask must be boolean", Code::dtype);
  require_same_dtype(in.first(), in.operand("source"));
  return {in.first().dtype, in.broadcast({in.first(), in.operand("mask")})};
}

/// Without `dim`, it is flattened.
Shaped along_dim(Inference& in, const Shaped& x) {
  return in.has("dim") ? with_an_axis(x) : Shaped{x.dtype, {in.derived(x.dims, product, "")}};
}

Results take_along_dim(Inference& in) {
  Shaped x = along_dim(in, in.first());
  const Shaped indices = along_dim(in, in.operand("indices"));
  require(indices.dtype == DType::i64, "the indices must be i64", Code::dtype);
  if (in.has("dim")) require_rank(in.operand("indices"), in.first().rank(), in.first().rank());
  x.dims[in.has("dim") ? axis_in(in.integer("dim"), x.rank()) : 0] = in.size(1);
  return {x.dtype, in.broadcast({x, indices})};
}

Results repeat_interleave(Inference& in) {
  Shaped y = along_dim(in, in.first());
  const Shaped repeats = in.operand("repeats");
  require(is_index_dtype(repeats.dtype), "the counts must be i64 or i32", Code::dtype);
  require(!repeats.number || in.integer("repeats") >= 0, "a count cannot be negative");
  Dim& size = y.dims[in.has("dim") ? axis_in(in.integer("dim"), y.rank()) : 0];
  in.broadcast_to(repeats, {y.dtype, {size}});
  size = repeats.number ? in.scaled(size, in.integer("repeats")) : in.new_size();
  return y;
}

Results nonzero(Inference& in) { return {DType::i64, {in.new_size(), in.size(in.first().rank())}}; }

Results one_hot(Inference& in) {
  Shaped y = in.first();
  require(y.dtype == DType::i64, "the classes must be i64", Code::dtype);
  y.dims.push_back(in.integer("num_classes") == -1 ? in.new_size()
                                                   : in.size(in.integer("num_classes")));
  return y;
}

}  // namespace

void add_gather_rules(TypeRules& rules) {
  rules.insert({{"gather", gather},
                {"scatter", scatter},
                {"scatter_add", scatter},
                {"scatter_reduce", scatter_reduce},
                {"index_select", index_select},
                {"index_add", index_add},
                {"select_scatter", into("select")},
                {"diagonal_scatter", into("diagonal")},
                {"index_copy", index_copy},
                {"slice_scatter", slice_scatter},
                {"masked_scatter", masked_scatter},
                {"take_along_dim", take_along_dim},
                {"repeat_interleave", repeat_interleave},
                {"nonzero", nonzero},
                {"one_hot", one_hot},
                {"index_fill", index_fill}});
}

}  // namespace assay::engine::types
