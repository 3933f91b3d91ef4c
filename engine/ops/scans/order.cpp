// Sorting and searching.

#include <algorithm>

#include "assay/engine/kernels/order.hpp"
#include "assay/engine/ops/casts.hpp"
#include "assay/engine/ops/indexing.hpp"
#include "assay/engine/ops/logic.hpp"
#include "assay/engine/ops/scans.hpp"
#include "assay/engine/ops/scans/along.hpp"
#include "assay/engine/tensor/reader.hpp"

namespace assay::engine {
namespace {

Selection sorted_prefix(const Along& along, const Tensor& x, std::int64_t count, bool descending) {
  const Tensor rows = along.rows(x);
  const Direction direction = descending ? Direction::descending : Direction::ascending;
  return along.select(rows, sorted_positions(rows, count, direction));
}

Tensor in_order(const Call& call, const Tensor& sequence, const Tensor& sorter) {
  call.require(sorter.dtype() == DType::i64 && sorter.shape() == sequence.shape(),
               "the sorter must be i64, in the shape of the sequence");
  const Tensor outside = logical_or(sorter < 0, sorter >= sequence.shape().back());
  call.require(first_element<std::int64_t>(any(outside)) == 0,
               "the sorter holds a position out of range");
  return gather(sequence, -1, sorter);
}

bool same_rows(const Shape& a, const Shape& b) {
  return a.size() == b.size() && std::equal(a.begin(), a.end() - 1, b.begin());
}

}  // namespace

Selection cummax(const Tensor& x, std::int64_t dim) {
  const Call call{"cummax", {x}};
  call.require_defined(!is_complex(x.dtype()), x.dtype());
  const Along along(call, x, dim);
  const Tensor rows = along.rows(x);
  return along.select(rows, running_greatest_positions(rows));
}

Selection sort(const Tensor& x, std::int64_t dim, bool descending, bool /*stable*/) {
  const Call call{"sort", {x}};
  call.require_defined(!is_complex(x.dtype()), x.dtype());
  const Along along(call, x, dim);
  return sorted_prefix(along, x, along.length(), descending);
}

Selection topk(const Tensor& x, std::int64_t k, std::int64_t dim, bool largest, bool /*sorted*/) {
  const Call call{"topk", {x}};
  call.require_defined(!is_complex(x.dtype()) && x.dtype() != DType::boolean, x.dtype());
  const Along along(call, x, dim);
  call.require(k >= 0 && k <= along.length(), "k must lie between 0 and the length of the axis");
  // Rank 0 cannot be empty, so PyTorch keeps the element.
  return sorted_prefix(along, x, x.rank() == 0 ? 1 : k, largest);
}

Tensor searchsorted(const Tensor& sequence, const Operand& values, bool out_int32, bool right,
                    std::optional<Side> side, const std::optional<Tensor>& sorter) {
  const Call call{"searchsorted", {sequence, values}};
  const DType dtype = result_type(call.operands);
  call.require_defined(!is_complex(dtype) && dtype != DType::boolean, dtype);
  call.require(!right || side != Side::left, "right and side contradict each other");
  call.require(sequence.rank() > 0, "the sequence has rank 0");
  call.require(sequence.rank() == 1 || same_rows(sequence.shape(), values.tensor().shape()),
               "the shapes may differ only in their last axis");

  const Tensor keys = to(sequence.detached(), dtype);
  const Tensor positions =
      insertion_positions(sorter ? in_order(call, keys, *sorter) : keys, to(values.tensor(), dtype),
                          right || side == Side::right);
  return out_int32 ? to(positions, DType::i32) : positions;
}

}  // namespace assay::engine
