#include "assay/engine/tensor/reader.hpp"

#include <algorithm>

namespace assay::engine {

Reader::Reader(Tensor source, DType dtype)
    : source_(std::move(source)),
      dtype_(dtype),
      convert_(conversion(source_.dtype(), dtype)),
      runs_(runs_of(source_)),
      index_(runs_.size(), 0) {}

const std::byte* Reader::next(std::int64_t count) {
  const Run& inner = runs_.front();
  if (source_.dtype() == dtype_ && inner.stride == 1 && count <= inner.size - index_.front()) {
    const std::byte* block = current();
    advance(count);
    return block;
  }
  buffer_.resize(count * byte_size(dtype_));
  read_into(buffer_.data(), count);
  return buffer_.data();
}

void Reader::read_into(std::byte* target, std::int64_t count) {
  const Run& inner = runs_.front();
  while (count > 0) {
    const std::int64_t taken = std::min(count, inner.size - index_.front());
    convert_(current(), inner.stride, taken, target);
    advance(taken);
    target += taken * byte_size(dtype_);
    count -= taken;
  }
}

const std::byte* Reader::current() const {
  return source_.data() + position_ * byte_size(source_.dtype());
}

/// Moves along the innermost run, and carries into the outer ones at its end.
void Reader::advance(std::int64_t count) {
  for (std::size_t level = 0; level < runs_.size(); ++level, count = 1) {
    const Run& run = runs_[level];
    index_[level] += count;
    position_ += count * run.stride;
    if (index_[level] < run.size) return;
    index_[level] = 0;
    position_ -= run.size * run.stride;
  }
}

Tensor copy_as(const Tensor& x, DType dtype) {
  return Tensor::written(dtype, x.shape(),
                         [&](std::byte* target) { Reader(x, dtype).read_into(target, x.size()); });
}

}  // namespace assay::engine
