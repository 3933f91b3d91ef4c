#include "assay/engine/kernels/kernel.hpp"

#include <algorithm>
#include <cassert>

namespace assay::engine {

Kernel operator|(Kernel a, const Kernel& b) {
  for (std::size_t slot = 0; slot < b.loops_.size(); ++slot) {
    if (b.loops_[slot]) a.loops_[slot] = b.loops_[slot];
  }
  return a;
}

Tensor Kernel::map(const Call& call, std::span<const Tensor> operands, DType dtype,
                   DType result) const {
  assert(operands.size() <= max_arity);
  call.require_defined(serves(dtype), dtype);
  Shape shape;
  for (const Tensor& operand : operands) shape = broadcast_shapes(call, shape, operand.shape());

  const DType compute = compute_dtype(dtype);
  std::vector<Reader> readers;
  readers.reserve(operands.size());
  for (const Tensor& x : operands) readers.emplace_back(broadcast_view(x, shape), compute);

  const Loop& loop = loops_[slot(dtype)];
  return Tensor::written(result, shape, [&](std::byte* target) {
    alignas(Complex) std::array<std::byte, block_size * sizeof(Complex)> unrounded;
    for (std::int64_t left = element_count(shape); left > 0; left -= block_size) {
      const std::int64_t count = std::min(left, block_size);
      Blocks blocks{};
      for (std::size_t i = 0; i < readers.size(); ++i) blocks[i] = readers[i].next(count);
      try {
        loop(blocks, count, result == compute ? target : unrounded.data());
      } catch (const UndefinedElement& error) {
        call.refuse(error.what());
      }
      if (result != compute) conversion(compute, result)(unrounded.data(), 1, count, target);
      target += count * byte_size(result);
    }
  });
}

}  // namespace assay::engine
