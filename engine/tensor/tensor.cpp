#include "assay/engine/tensor/tensor.hpp"

#include <algorithm>
#include <new>

#include "assay/engine/tensor/error.hpp"
#include "assay/engine/tensor/geometry.hpp"
#include "assay/engine/tensor/size_limit.hpp"

namespace assay::engine {
namespace {

/// Zero sizes count as one in the overflow check, as they do in dense strides.
std::int64_t checked_size(DType dtype, const Shape& shape) {
  std::int64_t bytes = byte_size(dtype);
  for (const std::int64_t size : shape) {
    if (size < 0 || __builtin_mul_overflow(bytes, std::max<std::int64_t>(size, 1), &bytes)) {
      throw Error("no tensor can have the type " + type_text(dtype, shape));
    }
  }
  return element_count(shape);
}

}  // namespace

Tensor::Tensor(DType dtype, Shape shape, Shape strides, Storage storage)
    : view_(std::make_shared<View>(View{dtype, checked_size(dtype, shape), std::move(shape),
                                        std::move(strides), std::move(storage)})) {}

Tensor Tensor::strided(Shape shape, Shape strides, std::int64_t offset) const {
  return {dtype(), std::move(shape), std::move(strides),
          Storage(view_->storage, data() + offset * byte_size(dtype()))};
}

std::shared_ptr<std::byte> Tensor::allocate(DType dtype, const Shape& shape) {
  const std::int64_t needed = checked_size(dtype, shape) * byte_size(dtype);
  if (needed > size_limit()) refuse_size(type_text(dtype, shape));
  void* memory = ::operator new(needed, std::nothrow);
  if (memory == nullptr) throw Error("out of memory for " + type_text(dtype, shape));
  return {static_cast<std::byte*>(memory), [](std::byte* bytes) { ::operator delete(bytes); }};
}

Tensor Tensor::dense(DType dtype, const Shape& shape, Storage storage) {
  return {dtype, shape, dense_strides(shape), std::move(storage)};
}

}  // namespace assay::engine
