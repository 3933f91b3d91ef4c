#include "assay/engine/kernels/fold.hpp"

namespace assay::engine {
namespace {

Tensor moved_last(const Tensor& x, const AxisSet& axes) {
  Shape shape;
  Shape strides;
  for (const bool last : {false, true}) {
    for (std::size_t axis = 0; axis < x.rank(); ++axis) {
      if (axes[axis] != last) continue;
      shape.push_back(x.shape()[axis]);
      strides.push_back(x.strides()[axis]);
    }
  }
  return x.strided(std::move(shape), std::move(strides));
}

}  // namespace

Rows::Rows(const Tensor& x, const AxisSet& reduced)
    : elements(moved_last(x, reduced)), shape(x.shape()) {
  for (std::size_t axis = 0; axis < x.rank(); ++axis) {
    if (reduced[axis]) length *= std::exchange(shape[axis], 1);
  }
}

}  // namespace assay::engine
