#pragma once

#include "assay/reference/array/array.hpp"

namespace assay::reference {

Shape broadcast_shape(const Shape& a, const Shape& b);

/// `x` with new leading axes, and its axes of size 1 repeated, to fill `shape`.
Array broadcast_to(const Array& x, const Shape& shape);

/// `f` of the elements that broadcasting lines up. The result has the given dtype.
Array zip(const std::vector<Array>& operands, DType dtype, const std::function<Scalar(Scalars)>& f);

}  // namespace assay::reference
