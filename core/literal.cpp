#include "assay/core/literal.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cassert>
#include <cstring>
#include <limits>

namespace assay {
namespace {

std::vector<std::byte> poison(DType dtype, std::int64_t count) {
  const std::int64_t width = byte_size(dtype);
  std::vector<std::byte> bytes(count * width,
                               dtype == DType::boolean ? std::byte{1} : std::byte{0x55});
  if (!is_inexact(dtype) || count == 0) return bytes;
  constexpr double nan = std::numeric_limits<double>::quiet_NaN();
  encode(dtype, std::complex(nan, nan), bytes.data());
  for (std::int64_t i = 1; i < count; ++i) std::memcpy(&bytes[i * width], bytes.data(), width);
  return bytes;
}

}  // namespace

std::int64_t element_count(const Shape& shape) {
  if (std::ranges::count(shape, 0) > 0) return 0;
  std::int64_t count = 1;
  for (const std::int64_t size : shape) count *= size;
  return count;
}

std::string shape_text(const Shape& shape) { return fmt::format("[{}]", fmt::join(shape, ",")); }

std::string type_text(DType dtype, const Shape& shape) {
  return std::string(name(dtype)) + shape_text(shape);
}

Layout Layout::dense(const Shape& shape) {
  Layout layout{Shape(shape.size(), 1)};
  for (std::size_t axis = shape.size(); axis-- > 1;) {
    layout.strides[axis - 1] = layout.strides[axis] * std::max<std::int64_t>(shape[axis], 1);
  }
  return layout;
}

std::vector<std::int64_t> Layout::positions(const Shape& shape) const {
  if (element_count(shape) == 0) return {};
  std::vector<std::int64_t> all{offset};
  all.reserve(element_count(shape));
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    const std::size_t inner = all.size();
    for (std::int64_t i = 1; i < shape[axis]; ++i) {
      for (std::size_t k = 0; k < inner; ++k) all.push_back(all[k] + i * strides[axis]);
    }
  }
  return all;
}

std::int64_t Layout::extent(const Shape& shape) const {
  if (element_count(shape) == 0) return offset;
  std::int64_t last = offset;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) last += (shape[axis] - 1) * strides[axis];
  return last + 1;
}

Literal Literal::of(DType dtype, Shape shape, std::span<const Number> values, Layout layout) {
  const std::vector<std::int64_t> positions = layout.positions(shape);
  assert(positions.size() == values.size());
  std::vector<std::byte> storage = poison(dtype, layout.extent(shape));
  for (std::size_t i = 0; i < values.size(); ++i) {
    encode(dtype, values[i], &storage[positions[i] * byte_size(dtype)]);
  }
  return {dtype, std::move(shape), std::move(layout), std::move(storage)};
}

Literal Literal::of(DType dtype, const Shape& shape, std::span<const Number> values) {
  return of(dtype, shape, values, Layout::dense(shape));
}

bool Literal::is_dense() const {
  bool holds = layout.offset == 0 && layout.strides.size() == shape.size();
  for (std::size_t axis = shape.size(), stride = 1; holds && axis-- > 0;
       stride *= std::max<std::int64_t>(shape[axis], 1))
    holds = static_cast<std::size_t>(layout.strides[axis]) == stride;
  return holds;
}

std::vector<Number> Literal::values() const {
  std::vector<Number> numbers(size());
  auto add = [&, next = numbers.data(), width = byte_size(dtype)](std::int64_t position) mutable {
    // Made in place: to copy a number that was just written in parts stalls the processor.
    new (next++) Number(decode(dtype, &storage[position * width]));
  };
  if (is_dense()) {
    for (std::int64_t position = 0, count = size(); position < count; ++position) add(position);
  } else {
    std::ranges::for_each(layout.positions(shape), add);
  }
  return numbers;
}

Literal Literal::dense() const {
  const std::int64_t width = byte_size(dtype);
  Literal packed{dtype, shape, Layout::dense(shape), std::vector<std::byte>(size() * width)};
  std::byte* next = packed.storage.data();
  for (const std::int64_t position : layout.positions(shape)) {
    next = std::copy_n(&storage[position * width], width, next);
  }
  return packed;
}

}  // namespace assay
