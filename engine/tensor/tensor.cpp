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

Tensor::Form::Form(DType of, Shape sizes, Shape steps)
    : dtype(of), size(checked_size(of, sizes)), shape(std::move(sizes)), strides(std::move(steps)) {
  std::int64_t stride = 1;
  for (std::size_t axis = shape.size(); axis-- > 0 && is_dense;) {
    is_dense = strides[axis] == stride;
    stride *= std::max<std::int64_t>(shape[axis], 1);
  }
}

Tensor::Tensor(DType dtype, Shape shape, Shape strides, Storage storage)
    : form_(std::make_shared<Form>(dtype, std::move(shape), std::move(strides))),
      storage_(std::move(storage)) {}

Tensor Tensor::strided(Shape shape, Shape strides, std::int64_t offset) const {
  return {dtype(), std::move(shape), std::move(strides),
          Storage(storage_, data() + offset * byte_size(dtype()))};
}

Tensor::SharedForm Tensor::dense_form(DType dtype, const Shape& shape) {
  static const auto* const scalars = [] {
    auto* forms = new std::vector<Form>;
    for (const DType each : stored_dtypes) forms->emplace_back(each, Shape{}, Shape{});
    return forms;
  }();
  if (shape.empty()) return {SharedForm(), &(*scalars)[static_cast<std::size_t>(dtype)]};
  checked_size(dtype, shape);
  return std::make_shared<Form>(dtype, shape, dense_strides(shape));
}

/// A large tensor starts on a cache line, so that no vector straddles two.
std::shared_ptr<std::byte> Tensor::allocate(const Form& form) {
  constexpr std::int64_t line = 64, cell = sizeof(long double);
  const std::int64_t needed = form.size * byte_size(form.dtype);
  if (needed > size_limit()) refuse_size(type_text(form.dtype, form.shape));
  const std::int64_t slack = needed < line * line ? 0 : line;
  try {
    auto cells = std::make_shared_for_overwrite<long double[]>(needed / cell + slack / cell + 1);
    auto* start = reinterpret_cast<std::byte*>(cells.get());
    if (slack > 0) start += -reinterpret_cast<std::uintptr_t>(start) % line;
    return {std::move(cells), start};
  } catch (const std::bad_alloc&) {
    throw Error("out of memory for " + type_text(form.dtype, form.shape));
  }
}

}  // namespace assay::engine
