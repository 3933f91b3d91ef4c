#pragma once

#include <optional>

#include "assay/engine/ops/reductions.hpp"
#include "assay/engine/tensor/operand.hpp"

namespace assay::engine {

/// Integers and booleans give i64. A `dtype` casts the input first.
Tensor cumsum(const Tensor& x, std::int64_t dim, std::optional<DType> dtype = {});
/// The same. Its derivatives never divide, so they hold at zeros.
Tensor cumprod(const Tensor& x, std::int64_t dim, std::optional<DType> dtype = {});
Tensor logcumsumexp(const Tensor& x, std::int64_t dim);

// In the rest NaN ranks above every number.

/// Of tied elements it chooses the last.
Selection cummax(const Tensor& x, std::int64_t dim);
/// Always stable.
Selection sort(const Tensor& x, std::int64_t dim = -1, bool descending = false,
               bool stable = false);
inline Tensor argsort(const Tensor& x, std::int64_t dim = -1, bool descending = false,
                      bool stable = false) {
  return sort(x, dim, descending, stable).indices;
}
/// Always sorted. Of tied elements it chooses the first.
Selection topk(const Tensor& x, std::int64_t k, std::int64_t dim = -1, bool largest = true,
               bool sorted = true);

enum class Side { left, right };

/// Where each value would go in its row of `sequence`: before its equals, or on the right side
/// after them. A vector serves every value. `sorter` holds the positions that sort each row.
Tensor searchsorted(const Tensor& sequence, const Operand& values, bool out_int32 = false,
                    bool right = false, std::optional<Side> side = {},
                    const std::optional<Tensor>& sorter = {});

}  // namespace assay::engine
