#include "assay/engine/tensor/reader.hpp"

#include <algorithm>

namespace assay::engine {

Reader::Reader(const Tensor& source, DType dtype, const Shape& shape)
    : source_(source.detached()), dtype_(dtype), convert_(conversion(source.dtype(), dtype)) {
  const std::size_t added = shape.size() - source.rank();
  for (std::size_t axis = element_count(shape) == 0 ? 0 : shape.size(); axis-- > 0;) {
    const std::int64_t size = shape[axis];
    if (size == 1) continue;
    const bool repeats = axis < added || source.shape()[axis - added] == 1;
    const std::int64_t stride = repeats ? 0 : source.strides()[axis - added];
    if (depth_ > 0 && stride == levels_[depth_ - 1].size * levels_[depth_ - 1].stride) {
      levels_[depth_ - 1].size *= size;
    } else {
      levels_.at(depth_++) = {size, stride, 0};
    }
  }
  if (depth_ == 0) levels_[depth_++] = {1, 1, 0};
}

void Reader::seek(std::int64_t element) {
  position_ = 0;
  for (Level& level : std::span(levels_).first(depth_)) {
    level.index = element % level.size;
    element /= level.size;
    position_ += level.index * level.stride;
  }
}

const std::byte* Reader::next(std::int64_t count) {
  if (!lies_ready(count)) buffer_.resize(count * byte_size(dtype_));
  return next(count, buffer_.data());
}

const std::byte* Reader::next(std::int64_t count, std::byte* room) {
  if (!lies_ready(count)) {
    read_into(room, count);
    return room;
  }
  const std::byte* block = current();
  advance(count);
  return block;
}

void Reader::read_into(std::byte* target, std::int64_t count) {
  const Level& inner = levels_.front();
  while (count > 0) {
    const std::int64_t taken = std::min(count, inner.size - inner.index);
    convert_(current(), inner.stride, taken, target);
    advance(taken);
    target += taken * byte_size(dtype_);
    count -= taken;
  }
}

bool Reader::lies_ready(std::int64_t count) const {
  const Level& inner = levels_.front();
  return source_.dtype() == dtype_ && inner.stride == 1 && count <= inner.size - inner.index;
}

const std::byte* Reader::current() const {
  return source_.data() + position_ * byte_size(source_.dtype());
}

/// Moves along the innermost run, and carries into the outer ones at its end.
void Reader::advance(std::int64_t count) {
  for (Level& level : std::span(levels_).first(depth_)) {
    level.index += count;
    position_ += count * level.stride;
    if (level.index < level.size) return;
    level.index = 0;
    position_ -= level.size * level.stride;
    count = 1;
  }
}

}  // namespace assay::engine
