// Products along an axis.

#include "assay/engine/kernels/fold.hpp"
#include "assay/engine/ops/binary.hpp"
#include "assay/engine/ops/casts.hpp"
#include "assay/engine/ops/reductions.hpp"
#include "assay/engine/ops/reductions/axes.hpp"
#include "assay/engine/ops/scans.hpp"
#include "assay/engine/ops/scans/along.hpp"
#include "assay/engine/ops/scans/recurrence.hpp"
#include "assay/engine/ops/shape.hpp"

namespace assay::engine {
namespace {

/// For each element, the product of the others in its row: those before it times those after.
Tensor cofactors(const Tensor& rows) {
  if (rows.size() == 0) return rows;
  const auto before = [](const Tensor& x) { return cumprod(shifted(x, 1), -1); };
  return before(rows) * flip(before(flip(rows, {-1})), {-1});
}

Tensor cofactors(const Tensor& x, std::optional<std::int64_t> dim) {
  if (!dim) return reshape(cofactors(reshape(x, {x.size()})), x.shape());
  const Along along({"prod", {x}}, x, *dim);
  return along.restored(cofactors(along.rows(x)));
}

}  // namespace

Tensor prod(const Tensor& x, std::optional<std::int64_t> dim, bool keepdim,
            std::optional<DType> dtype) {
  const Call call{"prod", {x}};
  const DType result = accumulated_dtype(x, dtype);
  call.require_defined(result != DType::c32, result);
  const AxisSet axes = axes_of(call, dim ? Shape{*dim} : Shape{}, x.rank());
  const auto partial = [dim](const Saved& s, const Tensor& d) {
    return widest(d) * cofactors(widest(s.inputs[0]), dim);
  };
  const Tensor input = to(x, result);
  return finished(
      record(folded(input, axes, Fold::product, result), {input}, reduction_rule(axes, partial)),
      axes, keepdim);
}

}  // namespace assay::engine
