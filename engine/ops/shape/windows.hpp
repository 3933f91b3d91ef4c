#pragma once

// The views that other operators are built from.

#include "assay/engine/ops/shape.hpp"
#include "assay/engine/tensor/error.hpp"

namespace assay::engine {

/// Positions start, start + step, ... along `axis`, all of which must exist.
Tensor sliced(const Tensor& x, std::size_t axis, std::int64_t start, std::int64_t length,
              std::int64_t step = 1);

/// `select`, refusing in the name of `call`.
Tensor selected(const Call& call, const Tensor& x, std::size_t axis, std::int64_t index);

/// Rank 0 becomes shape [1].
inline Tensor at_least_vector(const Tensor& x) { return x.rank() == 0 ? reshape(x, {1}) : x; }

}  // namespace assay::engine
