#include "assay/oracles/libtorch/tensors.hpp"

#include <ATen/ops/empty.h>
#include <ATen/ops/scalar_tensor.h>

#include <torch/csrc/api/include/torch/version.h>
#include <algorithm>
#include <array>

namespace assay::oracles::libtorch {
namespace {

/// In the order of DType.
constexpr std::array scalar_types{
    at::kBool,          at::kByte,         at::kChar,          at::kShort, at::kInt,
    at::kLong,          at::kHalf,         at::kBFloat16,      at::kFloat, at::kDouble,
    at::kComplexHalf,   at::kComplexFloat, at::kComplexDouble,
#if TORCH_VERSION_MAJOR * 100 + TORCH_VERSION_MINOR >= 201
    at::kFloat8_e4m3fn, at::kFloat8_e5m2,
#endif
};

/// These follow each input's storage, so that a read past its end gives the same in every run.
constexpr std::int64_t guard_bytes = 256;
constexpr std::byte guard{0xff};

DType dtype_of(const at::Tensor& tensor) {
  const auto* found = std::ranges::find(scalar_types, tensor.scalar_type());
  TORCH_CHECK_NOT_IMPLEMENTED(found != scalar_types.end(), "assay has no dtype for ",
                              tensor.scalar_type());
  return stored_dtypes[found - scalar_types.begin()];
}

std::span<const std::byte> storage_of(const at::Tensor& tensor) {
  const at::Storage& storage = tensor.storage();
  return {static_cast<const std::byte*>(storage.data()), storage.nbytes()};
}

}  // namespace

std::vector<DType> known_dtypes() {
  return {stored_dtypes.begin(), stored_dtypes.begin() + scalar_types.size()};
}

at::ScalarType scalar_type(DType dtype) { return scalar_types.at(static_cast<std::size_t>(dtype)); }

at::Scalar to_scalar(const Number& number) {
  switch (category(number)) {
    case Category::boolean: return std::get<bool>(number);
    case Category::integer: return std::get<std::int64_t>(number);
    case Category::floating: return std::get<double>(number);
    default: return c10::complex<double>(as_complex(number));
  }
}

at::Tensor wrapped_number(const Number& number) {
  const at::Scalar scalar = to_scalar(number);
  at::Tensor tensor = at::scalar_tensor(scalar, scalar.type());
  tensor.unsafeGetTensorImpl()->set_wrapped_number(true);
  return tensor;
}

at::Tensor to_tensor(const Literal& literal) {
  const std::int64_t count = (std::ssize(literal.storage) + guard_bytes) / byte_size(literal.dtype);
  at::Tensor tensor = at::empty({count}, scalar_type(literal.dtype));
  std::fill_n(std::ranges::copy(literal.storage, static_cast<std::byte*>(tensor.data_ptr())).out,
              guard_bytes, guard);
  // as_strided would give a view, which autograd treats differently from a user's own tensor.
  tensor.unsafeGetTensorImpl()->set_sizes_and_strides(literal.shape, literal.layout.strides);
  tensor.unsafeGetTensorImpl()->set_storage_offset(literal.layout.offset);
  return tensor;
}

Literal to_literal(const at::Tensor& tensor) {
  // These flags stand for values that are not in the storage.
  if (tensor._is_zerotensor()) return to_literal(tensor.new_zeros(tensor.sizes()));
  if (tensor.is_conj() || tensor.is_neg()) return to_literal(tensor.resolve_conj().resolve_neg());
  Literal literal{dtype_of(tensor),
                  tensor.sizes().vec(),
                  {tensor.strides().vec(), tensor.numel() == 0 ? 0 : tensor.storage_offset()}};
  const std::size_t size = literal.layout.extent(literal.shape) * byte_size(literal.dtype);
  const std::span<const std::byte> storage = storage_of(tensor);
  TORCH_CHECK(size <= storage.size(), "the result reaches past the end of its storage");
  literal.storage.assign(storage.data(), storage.data() + size);
  return literal;
}

bool has_storage_of(const at::Tensor& tensor, const Literal& literal) {
  const std::span<const std::byte> storage = storage_of(tensor);
  return storage.size() == literal.storage.size() + guard_bytes &&
         std::ranges::equal(storage.first(literal.storage.size()), literal.storage) &&
         std::ranges::count(storage.last(guard_bytes), guard) == guard_bytes;
}

bool may_overlap(const at::Tensor& tensor) {
  std::vector<std::pair<std::int64_t, std::int64_t>> axes;
  for (std::int64_t axis = 0; axis < tensor.dim(); ++axis) {
    if (tensor.size(axis) > 1) axes.emplace_back(tensor.stride(axis), tensor.size(axis));
  }
  std::ranges::sort(axes);
  std::int64_t reach = 0;
  for (const auto& [stride, size] : axes) {
    if (stride <= reach) return true;
    reach += stride * (size - 1);
  }
  return false;
}

}  // namespace assay::oracles::libtorch
