// Reductions that choose an element.

#include <limits>

#include "assay/engine/kernels/fold.hpp"
#include "assay/engine/kernels/order.hpp"
#include "assay/engine/ops/binary.hpp"
#include "assay/engine/ops/casts.hpp"
#include "assay/engine/ops/indexing.hpp"
#include "assay/engine/ops/logic.hpp"
#include "assay/engine/ops/reductions.hpp"
#include "assay/engine/ops/reductions/axes.hpp"
#include "assay/engine/ops/scans/along.hpp"
#include "assay/engine/ops/shape.hpp"
#include "assay/engine/ops/ternary.hpp"

namespace assay::engine {
namespace {

using FindPositions = Tensor (*)(const Tensor& rows);

constexpr double nan = std::numeric_limits<double>::quiet_NaN();

/// The elements that equal the result share its derivative evenly.
Rule tie_rule(const AxisSet& axes) {
  return reduction_rule(axes, [axes](const Saved& s, const Tensor& d) {
    const Tensor ties = eq(s.inputs[0], s.output);
    return where(ties, d / summed(ties, axes, DType::i64), 0);
  });
}

/// The axes to choose along, in which there must be something to choose.
AxisSet choice_axes(const Call& call, const Tensor& x, const Shape& dims) {
  call.require_defined(!is_complex(x.dtype()), x.dtype());
  AxisSet axes = axes_of(call, dims, x.rank());
  call.require(reduced_count(x, axes) > 0, "an empty axis has no element to choose");
  return axes;
}

Tensor extreme(std::string_view name, Fold fold, const Tensor& x, const Shape& dims, bool keepdim) {
  const AxisSet axes = choice_axes({name, {x}}, x, dims);
  const Tensor y = folded(x, axes, fold, x.dtype());
  return finished(record(y, {x}, tie_rule(axes)), axes, keepdim);
}

Selection chosen(const Call& call, std::int64_t dim, bool keepdim, FindPositions find) {
  const Tensor& x = call.operands[0].tensor();
  const AxisSet axes = choice_axes(call, x, {dim});
  const Along along(call, x, dim);
  const Tensor rows = along.rows(x);
  const auto [values, indices] = along.select(rows, find(rows));
  return {finished(values, axes, keepdim), finished(indices, axes, keepdim)};
}

Tensor position(std::string_view name, const Tensor& x, std::optional<std::int64_t> dim,
                bool keepdim, FindPositions find) {
  const Call call{name, {x}};
  call.require_defined(x.dtype() != DType::boolean, x.dtype());
  if (dim) return chosen(call, *dim, keepdim, find).indices;
  const AxisSet axes = choice_axes(call, x, {});
  return finished(reshape(find(reshape(x, {x.size()})), Shape(x.rank(), 1)), axes, keepdim);
}

}  // namespace

Tensor amax(const Tensor& x, const Shape& dims, bool keepdim) {
  return extreme("amax", Fold::greatest, x, dims, keepdim);
}

Tensor amin(const Tensor& x, const Shape& dims, bool keepdim) {
  return extreme("amin", Fold::least, x, dims, keepdim);
}

Tensor max(const Tensor& x) { return extreme("max", Fold::greatest, x, {}, false); }

Tensor min(const Tensor& x) { return extreme("min", Fold::least, x, {}, false); }

Tensor median(const Tensor& x) {
  Call{"median", {x}}.require_defined(!is_complex(x.dtype()) && x.dtype() != DType::boolean,
                                      x.dtype());
  if (x.size() == 0) return to(Operand(nan).tensor(), x.dtype());
  const Tensor row = reshape(x, {x.size()});
  const Tensor middle = gather(row.detached(), 0, middle_positions(row));
  return reshape(record(middle, {row}, tie_rule({true})), {});
}

Selection max(const Tensor& x, std::int64_t dim, bool keepdim) {
  return chosen({"max", {x}}, dim, keepdim, greatest_positions);
}

Selection min(const Tensor& x, std::int64_t dim, bool keepdim) {
  return chosen({"min", {x}}, dim, keepdim, least_positions);
}

Selection median(const Tensor& x, std::int64_t dim, bool keepdim) {
  const Call call{"median", {x}};
  call.require_defined(x.dtype() != DType::boolean, x.dtype());
  return chosen(call, dim, keepdim, middle_positions);
}

Tensor argmax(const Tensor& x, std::optional<std::int64_t> dim, bool keepdim) {
  return position("argmax", x, dim, keepdim, greatest_positions);
}

Tensor argmin(const Tensor& x, std::optional<std::int64_t> dim, bool keepdim) {
  return position("argmin", x, dim, keepdim, least_positions);
}

}  // namespace assay::engine
