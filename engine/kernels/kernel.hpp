#pragma once

#include <array>
#include <functional>
#include <span>

#include "assay/engine/tensor/reader.hpp"

namespace assay::engine {

inline constexpr std::size_t max_arity = 3;
using Blocks = std::array<const std::byte*, max_arity>;

/// Computes `count` adjacent results from as many adjacent elements of each operand. For floats,
/// `count` is in whole lanes.
using Loop = std::function<void(const Blocks& operands, std::int64_t count, std::byte* results)>;

/// Thrown by a loop for an element that has no result. `Kernel::map` adds the operator's name.
struct UndefinedElement : std::domain_error {
  using std::domain_error::domain_error;
};

/// An elementwise function, as a loop for each compute dtype that it is defined for.
class Kernel {
 public:
  void define(DType compute, Loop loop) { loops_[slot(compute)] = std::move(loop); }
  bool serves(DType dtype) const {
    return dtype != DType::c32 && !is_8_bit_float(dtype) && loops_[slot(dtype)] != nullptr;
  }

  /// The loops of both. Where both have one, that of `b` wins.
  friend Kernel operator|(Kernel a, const Kernel& b);

  /// Runs the loop for `dtype` on the broadcast operands, and rounds once, to `result`.
  Tensor map(CallView call, std::span<const Tensor> operands, DType dtype, DType result) const;

 private:
  Tensor map_transposed(CallView call, std::span<const Tensor> operands, DType dtype,
                        DType result) const;
  static std::size_t slot(DType dtype) { return static_cast<std::size_t>(compute_dtype(dtype)); }

  std::array<Loop, all_dtypes.size()> loops_;
};

}  // namespace assay::engine
