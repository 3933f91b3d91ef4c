#include "assay/engine/kernels/kernel.hpp"

#include <algorithm>
#include <cassert>
#include <optional>
#include <utility>

#include "assay/engine/kernels/lanes.hpp"
#include "assay/engine/machine/parallel.hpp"

namespace assay::engine {
namespace {

/// One loop over broadcast operands.
struct Pass {
  const Loop& loop;
  std::span<const Tensor> operands;
  const Shape& shape;
  DType compute, result;

  void write(std::byte* target) const {
    const std::int64_t size = element_count(shape);
    in_parallel(pieces_of(size, block_size), block_size,
                [&](std::int64_t first, std::int64_t last) {
                  write(target, first * block_size, std::min(size, last * block_size));
                });
  }

  void write(std::byte* target, std::int64_t begin, std::int64_t end) const {
    std::array<std::optional<Reader>, max_arity> readers;
    for (std::size_t i = 0; i < operands.size(); ++i) {
      readers[i].emplace(operands[i], compute, shape);
      if (begin > 0) readers[i]->seek(begin);
    }
    alignas(64) std::array<std::array<std::byte, block_size * sizeof(Complex)>, max_arity + 1> room;
    for (; begin < end; begin += block_size) {
      const std::int64_t count = std::min(end - begin, block_size);
      const std::int64_t padded = is_floating(compute) ? in_whole_lanes(count) : count;
      Blocks blocks{};
      for (std::size_t i = 0; i < operands.size(); ++i)
        blocks[i] = block_of(*readers[i], count, padded, room[i].data());
      std::byte* results = target + begin * byte_size(result);
      const bool in_place = result == compute && padded == count;
      loop(blocks, padded, in_place ? results : room.back().data());
      if (!in_place) conversion(compute, result)(room.back().data(), 1, count, results);
    }
  }

  /// The padding repeats the first element.
  const std::byte* block_of(Reader& reader, std::int64_t count, std::int64_t padded,
                            std::byte* room) const {
    if (padded == count) return reader.next(count, room);
    reader.read_into(room, count);
    conversion(compute, compute)(room, 0, padded - count, room + count * byte_size(compute));
    return room;
  }
};

/// Whether its elements fill one stretch of storage, in any order.
bool is_gapless(const Tensor& x) {
  std::vector<Run> runs = runs_of(x);
  std::ranges::sort(runs, {}, &Run::stride);
  std::int64_t covered = 1;
  return std::ranges::all_of(runs, [&](const Run& run) {
    return run.stride == std::exchange(covered, covered * run.size);
  });
}

/// Whether `x` is a single element, or has its elements where `model` has them.
bool follows(const Tensor& x, const Tensor& model) {
  return x.size() == 1 || (x.shape() == model.shape() && x.strides() == model.strides());
}

}  // namespace

Kernel operator|(Kernel a, const Kernel& b) {
  for (std::size_t slot = 0; slot < b.loops_.size(); ++slot) {
    if (b.loops_[slot]) a.loops_[slot] = b.loops_[slot];
  }
  return a;
}

Tensor Kernel::map(CallView call, std::span<const Tensor> operands, DType dtype,
                   DType result) const {
  assert(operands.size() <= max_arity);
  call.require_defined(serves(dtype), dtype);
  const Tensor& model = *std::ranges::max_element(operands, {}, &Tensor::rank);
  Shape joint;
  for (const Tensor& x : operands) {
    if (x.size() != 1 && x.shape() != model.shape())
      joint = broadcast_shapes(call, joint.empty() ? model.shape() : joint, x.shape());
  }
  if (std::ranges::any_of(operands, reads_across_storage))
    return map_transposed(call, operands, dtype, result);
  const Pass pass{loops_[slot(dtype)], operands, joint.empty() ? model.shape() : joint,
                  compute_dtype(dtype), result};
  const auto write = [&](std::byte* target) { pass.write(target); };
  try {
    return joint.empty() ? model.written_alike(result, write)
                         : Tensor::written(result, joint, write);
  } catch (const UndefinedElement& error) {
    call.refuse(error.what());
  }
}

/// Operands that agree on an order are walked in it, and the result keeps it. Others are copied.
Tensor Kernel::map_transposed(CallView call, std::span<const Tensor> operands, DType dtype,
                              DType result) const {
  const Tensor& model = *std::ranges::find_if(operands, reads_across_storage);
  const bool agree = is_gapless(model) && std::ranges::all_of(operands, [&](const Tensor& x) {
                       return x.rank() <= model.rank() && follows(x, model);
                     });
  std::vector<Tensor> along(operands.begin(), operands.end());
  for (Tensor& x : along) {
    if (agree) x = x.strided({x.size()}, {1});
    if (reads_across_storage(x)) x = copy_as(x, x.dtype());
  }
  const Tensor y = map(call, along, dtype, result);
  return agree ? y.strided(model.shape(), model.strides()) : y;
}

}  // namespace assay::engine
