#pragma once

#include <algorithm>
#include <array>

#include "assay/engine/tensor/reader.hpp"

namespace assay::engine {

/// The vector of element(0), ..., element(count - 1), called in order and rounded to `dtype`.
template <ComputeType T, class Element>
Tensor tabulate(std::int64_t count, DType dtype, const Element& element) {
  const Conversion store = conversion(dtype_of<T>, dtype);
  return Tensor::written(dtype, {count}, [&](std::byte* target) {
    std::array<T, block_size> block;
    for (std::int64_t done = 0; done < count; done += block_size) {
      const std::int64_t length = std::min(count - done, block_size);
      for (std::int64_t i = 0; i < length; ++i) block[i] = element(done + i);
      store(reinterpret_cast<const std::byte*>(block.data()), 1, length,
            target + done * byte_size(dtype));
    }
  });
}

template <class Position>
Tensor tabulate_positions(std::int64_t count, const Position& position) {
  return tabulate<std::int64_t>(count, DType::i64, position);
}

}  // namespace assay::engine
