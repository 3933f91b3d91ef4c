#include "assay/reference/array/axes.hpp"
#include "assay/reference/array/promotion.hpp"
#include "assay/reference/ops/families.hpp"
#include "assay/reference/scalar/arithmetic.hpp"
#include "assay/reference/scalar/selection.hpp"

namespace assay::reference {
namespace {

Reduction reduction_of(const Call& call, const Array& x) {
  return Reduction::over(x, call.integers("dim"), call.flag("keepdim"));
}

Array sum_of(const Call& call) {
  const Array input = call.input();
  const Array x =
      cast_or_keep(input, call.dtype_or(is_inexact(input.dtype) ? input.dtype : DType::i64));
  require_dtype(x.dtype, Dtypes::any);
  return reduce(x, reduction_of(call, x), x.dtype, [&](Scalars terms) { return total(x, terms); });
}

Array mean(const Call& call) {
  const Array x = cast_or_keep(call.input(), call.dtype_or(call.input().dtype));
  require_dtype(x.dtype, Dtypes::inexact);
  return reduce(x, reduction_of(call, x), x.dtype,
                [&](Scalars terms) { return total(x, terms) / Real::integer(std::ssize(terms)); });
}

Array amax(const Call& call) {
  const Array x = call.input();
  require_dtype(x.dtype, Dtypes::ordered);
  const Reduction reduction = reduction_of(call, x);
  for (std::int64_t axis = 0; axis < x.rank(); ++axis) {
    require(!reduction.axes[axis] || x.shape[axis] > 0, "reduction.empty", "axis {} of {} is empty",
            axis, x.type());
  }
  return reduce(x, reduction, x.dtype, largest);
}

}  // namespace

std::vector<Definition> reduction_operators() {
  return {{"sum", sum_of}, {"mean", mean}, {"amax", amax}};
}

}  // namespace assay::reference
