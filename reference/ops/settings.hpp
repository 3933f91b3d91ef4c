#pragma once

// The numbers and the further tensors of model operators. Libraries and their kernels differ in
// which odd ones they take, so those have no agreed result.

#include "assay/reference/ops/call.hpp"

namespace assay::reference {

/// A finite real number.
double number_of(const Call& call, std::string_view parameter);
/// The same as a scalar of `dtype`.
Scalar setting(const Call& call, std::string_view parameter, DType dtype);

/// A tensor with the dtype of `like`.
Array tensor_like(const Call& call, std::string_view parameter, const Array& like);
/// The same with a given shape, or `absent` everywhere if it is None.
Array weights_or(const Call& call, std::string_view parameter, const Array& like,
                 const Shape& shape, double absent);

void specify_only_with_elements(const Array& x);
/// A batch may be empty, but not what each of its members holds: the axes after the first `batch`.
void specify_only_with_samples(const Array& x, std::int64_t batch);
void specify_only_if_finite(const Array& x);

}  // namespace assay::reference
