// The indexing operators that are made of the others.

#include "assay/engine/host/values.hpp"
#include "assay/engine/ops/binary.hpp"
#include "assay/engine/ops/casts.hpp"
#include "assay/engine/ops/creation.hpp"
#include "assay/engine/ops/indexing.hpp"
#include "assay/engine/ops/logic.hpp"
#include "assay/engine/ops/reductions.hpp"
#include "assay/engine/ops/scans.hpp"
#include "assay/engine/ops/shape/windows.hpp"
#include "assay/engine/ops/ternary.hpp"
#include "assay/engine/tensor/geometry.hpp"

namespace assay::engine {
namespace {

Tensor place_numbers(const Shape& shape) { return reshape(arange(element_count(shape)), shape); }

/// `places` is a view of the numbers of the elements of `x`.
Tensor replaced_at(const Call& call, const Tensor& places) {
  const Tensor& x = call.operands[0].tensor();
  const Tensor& src = call.operands[1].tensor();
  call.require(src.shape() == places.shape(), "the source has the wrong shape");
  call.require(src.dtype() == x.dtype(), "the dtypes differ");
  return reshape(scatter(flatten(x), 0, flatten(places), flatten(src)), x.shape());
}

}  // namespace

Tensor slice_scatter(const Tensor& x, const Tensor& src, std::int64_t dim,
                     std::optional<std::int64_t> start, std::optional<std::int64_t> end,
                     std::int64_t step) {
  const Call call{"slice_scatter", {x, src}};
  std::vector<Index::Item> items(axis_of(call, dim, x.rank()), Slice{});
  items.emplace_back(Slice{start, end, step});
  return replaced_at(call, place_numbers(x.shape())[Index(items)]);
}

Tensor select_scatter(const Tensor& x, const Tensor& src, std::int64_t dim, std::int64_t index) {
  return replaced_at({"select_scatter", {x, src}}, select(place_numbers(x.shape()), dim, index));
}

Tensor diagonal_scatter(const Tensor& x, const Tensor& src, std::int64_t offset, std::int64_t dim1,
                        std::int64_t dim2) {
  return replaced_at({"diagonal_scatter", {x, src}},
                     diagonal(place_numbers(x.shape()), offset, dim1, dim2));
}

Tensor index_copy(const Tensor& x, std::int64_t dim, const Tensor& index, const Tensor& source) {
  const Call call{"index_copy", {x, at_least_vector(source)}};
  call.require(index.dtype() == DType::i64, "the index must be i64");
  return replaced_at(call, index_select(at_least_vector(place_numbers(x.shape())), dim, index));
}

Tensor masked_scatter(const Tensor& x, const Tensor& mask, const Tensor& source) {
  const Call call{"masked_scatter", {x, mask, source}};
  call.require(mask.dtype() == DType::boolean, "the mask must be boolean");
  const Shape shape = broadcast_shapes(call, x.shape(), mask.shape());
  const Tensor places = flatten(nonzero(flatten(expand(mask, shape))));
  call.require(places.size() <= source.size(), "the source is too short");
  return replaced_at({call.name, {expand(x, shape), narrow(flatten(source), 0, 0, places.size())}},
                     places);
}

Tensor take_along_dim(const Tensor& x, const Tensor& indices, std::optional<std::int64_t> dim) {
  if (!dim) return gather(flatten(x), 0, flatten(indices));
  const Call call{"take_along_dim", {x, indices}};
  call.require(x.rank() == indices.rank() && x.rank() > 0, "the ranks differ, or are 0");
  const std::size_t axis = axis_of(call, *dim, x.rank());
  Shape own = x.shape(), other = indices.shape();
  own[axis] = other[axis] = 1;
  Shape shape = broadcast_shapes(call, own, other);
  shape[axis] = -1;
  return gather(expand(x, shape), *dim, expand(indices, shape));
}

Tensor repeat_interleave(const Tensor& x, const Operand& repeats, std::optional<std::int64_t> dim) {
  const Call call{"repeat_interleave", {x, repeats}};
  const Tensor source = dim ? at_least_vector(x) : flatten(x);
  call.require(repeats.dtype() == DType::i64 || repeats.dtype() == DType::i32,
               "the counts must be i64 or i32");
  const Tensor counts =
      expand(repeats.tensor(), {source.shape()[axis_of(call, dim.value_or(0), source.rank())]});
  call.require(to_host<bool>(all(logical_and(counts >= 0, counts <= INT32_MAX))),
               "a count is out of range");
  return index_select(source, dim.value_or(0),
                      searchsorted(cumsum(counts, 0), arange(item(sum(counts))), false, true));
}

Tensor nonzero(const Tensor& x) {
  const Tensor places = arange(x.size())[flatten(to(x.detached(), DType::boolean))];
  return floor_divide(unsqueeze(places, 1), maximum(from_host(dense_strides(x.shape())), 1)) %
         maximum(from_host(x.shape()), 1);
}

Tensor one_hot(const Tensor& x, std::int64_t classes) {
  const Call call{"one_hot", {x}};
  call.require_defined(x.dtype() == DType::i64, x.dtype());
  if (classes == -1) classes = to_host<std::int64_t>(max(x) + 1);
  call.require(classes > 0 && to_host<bool>(all(logical_and(x >= 0, x < classes))),
               "a class is out of range");
  return to(eq(unsqueeze(x, -1), arange(classes)), DType::i64);
}

}  // namespace assay::engine
