#pragma once

// Host types for the 16-bit floats, which C++20 lacks. They store; arithmetic goes through float.

#include <cstdint>

#include "assay/core/dtype.hpp"

namespace assay::engine {

template <DType format>
class ShortFloat {
 public:
  ShortFloat() = default;
  /// Rounds to nearest, ties to even.
  explicit ShortFloat(float value);
  static constexpr ShortFloat from_bits(std::uint16_t bits) {
    ShortFloat number;
    number.bits_ = bits;
    return number;
  }

  operator float() const;
  constexpr std::uint16_t bits() const { return bits_; }

 private:
  std::uint16_t bits_ = 0;
};

using Half = ShortFloat<DType::f16>;
using BFloat16 = ShortFloat<DType::bf16>;

struct ComplexHalf {
  Half real;
  Half imag;

  bool operator==(const ComplexHalf&) const = default;
};

}  // namespace assay::engine
