#include "assay/engine/exchange/dlpack.hpp"

#include <fmt/format.h>

#include "assay/engine/tensor/geometry.hpp"

namespace assay::engine {
namespace {

/// kDLBool, which headers before DLPack 0.8 lack.
constexpr std::uint8_t boolean_code = 6;

std::uint8_t type_code(DType dtype) {
  if (dtype == DType::boolean) return boolean_code;
  if (dtype == DType::u8) return kDLUInt;
  if (is_8_bit_float(dtype)) throw Error("DLPack 0.6 has no 8-bit floats; cast them to f16");
  if (dtype == DType::bf16) return kDLBfloat;
  if (is_complex(dtype)) return kDLComplex;
  return is_floating(dtype) ? kDLFloat : kDLInt;
}

/// Owns everything that its DLManagedTensor points to.
struct Exported {
  Tensor tensor;
  Shape shape, strides;
  DLManagedTensor managed{};
};

void require(bool condition, const std::string& cause) {
  if (!condition) throw Error("from_dlpack: " + cause);
}

DType dtype_for(DLDataType type) {
  for (const DType dtype : all_dtypes) {
    if (type.code == type_code(dtype) && type.bits == 8 * byte_size(dtype) && type.lanes == 1) {
      return dtype;
    }
  }
  throw Error(fmt::format("from_dlpack: no dtype has code {}, {} bits and {} lanes", type.code,
                          type.bits, type.lanes));
}

Shape shape_of(const DLTensor& source, DType dtype) {
  require(source.ndim == 0 || (source.ndim > 0 && source.shape != nullptr), "it has no shape");
  Shape shape(source.shape, source.shape + source.ndim);
  std::int64_t bytes = byte_size(dtype);
  for (const std::int64_t size : shape) {
    require(size >= 0, "a size is negative");
    require(!__builtin_mul_overflow(bytes, std::max<std::int64_t>(size, 1), &bytes),
            "the size of the shape overflows");
  }
  return shape;
}

/// A stride that is never taken may be anything, and becomes the dense one if it is not usable.
Shape strides_of(const DLTensor& source, const Shape& shape, DType dtype) {
  Shape strides = dense_strides(shape);
  if (source.strides == nullptr || element_count(shape) == 0) return strides;
  std::int64_t span = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const std::int64_t stride = source.strides[axis];
    if (shape[axis] == 1 && stride < 0) continue;
    require(stride >= 0, "negative strides are not supported; pass a contiguous copy");
    std::int64_t reach = 0;
    require(!__builtin_mul_overflow(shape[axis] * byte_size(dtype), stride, &reach) &&
                !__builtin_add_overflow(span, reach, &span),
            "the strides overflow");
    strides[axis] = stride;
  }
  return strides;
}

}  // namespace

DLManagedTensor* to_dlpack(const Tensor& x) {
  auto* const owner = new Exported{x.detached(), x.shape(), x.strides()};
  owner->managed = {
      .dl_tensor = {.data = const_cast<std::byte*>(x.data()),
                    .device = {kDLCPU, 0},
                    .ndim = static_cast<int>(x.rank()),
                    .dtype = {type_code(x.dtype()),
                              static_cast<std::uint8_t>(8 * byte_size(x.dtype())), 1},
                    .shape = owner->shape.data(),
                    .strides = owner->strides.data(),
                    .byte_offset = 0},
      .manager_ctx = owner,
      .deleter = [](DLManagedTensor* self) { delete static_cast<Exported*>(self->manager_ctx); }};
  return &owner->managed;
}

Tensor from_dlpack(DLManagedTensor* managed) {
  require(managed != nullptr, "the tensor is null");
  const DLTensor& source = managed->dl_tensor;
  require(
      source.device.device_type == kDLCPU,
      fmt::format("device type {} is not the CPU", static_cast<int>(source.device.device_type)));
  const DType dtype = dtype_for(source.dtype);
  Shape shape = shape_of(source, dtype);
  Shape strides = strides_of(source, shape, dtype);
  const auto* first = static_cast<const std::byte*>(source.data);
  if (element_count(shape) > 0) {
    require(first != nullptr, "its data is null");
    first += source.byte_offset;
    require(reinterpret_cast<std::uintptr_t>(first) % byte_size(part_dtype(dtype)) == 0,
            "its data is not aligned for its dtype");
  }
  const auto release = [managed](const std::byte*) {
    if (managed->deleter != nullptr) managed->deleter(managed);
  };
  return {dtype, std::move(shape), std::move(strides), Tensor::Storage(first, release)};
}

}  // namespace assay::engine
