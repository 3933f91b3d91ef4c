#pragma once

#include <ATen/core/Tensor.h>

#include <string>
#include <unordered_map>
#include <vector>

#include "assay/core/literal.hpp"

namespace assay::oracles::libtorch {

using Tensors = std::vector<at::Tensor>;
/// A program's tensors so far, by name.
using Values = std::unordered_map<std::string, at::Tensor>;

std::vector<DType> known_dtypes();
at::ScalarType scalar_type(DType dtype);
at::Scalar to_scalar(const Number& number);
/// A host number as Python passes it for a tensor: of rank 0, and weak in type promotion.
at::Tensor wrapped_number(const Number& number);

/// A tensor with the literal's layout and a copy of its storage, poison included.
at::Tensor to_tensor(const Literal& literal);
Literal to_literal(const at::Tensor& tensor);
bool has_storage_of(const at::Tensor& tensor, const Literal& literal);

/// False when the strides prove that no two elements share memory.
bool may_overlap(const at::Tensor& tensor);

}  // namespace assay::oracles::libtorch
