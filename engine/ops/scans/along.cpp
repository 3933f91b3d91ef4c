#include "assay/engine/ops/scans/along.hpp"

#include "assay/engine/ops/indexing.hpp"
#include "assay/engine/ops/shape.hpp"
#include "assay/engine/tensor/geometry.hpp"

namespace assay::engine {

Along::Along(const Call& call, const Tensor& x, std::int64_t dim)
    : dim_(dim), is_scalar_(x.rank() == 0) {
  const std::size_t axis = axis_of(call, dim, x.rank());
  if (!is_scalar_) length_ = x.shape()[axis];
}

Tensor Along::rows(const Tensor& x) const {
  return is_scalar_ ? reshape(x, {1}) : transpose(x, dim_, -1);
}

Tensor Along::restored(const Tensor& rows) const {
  return is_scalar_ ? reshape(rows, {}) : transpose(rows, dim_, -1);
}

Selection Along::select(const Tensor& rows, const Tensor& positions) const {
  return {restored(gather(rows, -1, positions)), restored(positions)};
}

}  // namespace assay::engine
