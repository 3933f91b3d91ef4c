#pragma once

#include "assay/engine/ops/reductions.hpp"
#include "assay/engine/tensor/error.hpp"

namespace assay::engine {

/// One axis of a tensor, which row kernels want last. Rank 0 counts as one row of one element.
class Along {
 public:
  Along(const Call& call, const Tensor& x, std::int64_t dim);

  std::int64_t length() const { return length_; }
  /// `x` with the axis last.
  Tensor rows(const Tensor& x) const;
  /// Undoes `rows`. The axis may have changed its length.
  Tensor restored(const Tensor& rows) const;
  /// The elements of `rows` at `positions`, and the positions, both restored.
  Selection select(const Tensor& rows, const Tensor& positions) const;

 private:
  std::int64_t dim_;
  bool is_scalar_;
  std::int64_t length_ = 1;
};

}  // namespace assay::engine
