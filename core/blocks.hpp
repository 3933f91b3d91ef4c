#pragma once

// Block formats. Along the last axis, each 32 elements share a scale, and each has a small code.

#include <array>
#include <string_view>

#include "assay/core/dtype.hpp"

namespace assay {

inline constexpr std::int64_t block_length = 32;

/// In the order of the parameter's choices.
enum class BlockFormat {
  q8_0,   // code · scale
  q4_0,   // (code - 8) · scale
  mxfp4,  // the code's e2m1 number · 2^(scale - 127)
};

struct BlockFacts {
  std::string_view name;
  DType codes, scales;
  IntegerRange code_range;
};

inline constexpr std::array<BlockFacts, 3> block_table{{
    {"q8_0", DType::i8, DType::f16, {-127, 127}},
    {"q4_0", DType::u8, DType::f16, {0, 15}},
    {"mxfp4", DType::u8, DType::u8, {0, 15}},
}};

constexpr const BlockFacts& facts_of(BlockFormat format) {
  return block_table[static_cast<std::size_t>(format)];
}

constexpr BlockFormat block_format_named(std::string_view name) {
  return name == "q8_0"   ? BlockFormat::q8_0
         : name == "q4_0" ? BlockFormat::q4_0
                          : BlockFormat::mxfp4;
}

/// By code. Adding 8 to a code negates its number.
inline constexpr std::array e2m1_numbers{0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0};

}  // namespace assay
