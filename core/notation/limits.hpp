#pragma once

#include <cstddef>
#include <cstdint>

namespace assay::notation {

/// Bounds an input's elements, and also its storage, each of its strides and its offset.
inline constexpr std::int64_t max_elements = std::int64_t{1} << 24;
inline constexpr std::size_t max_rank = 32;
/// How many brackets may be open at once. It bounds the parser's recursion.
inline constexpr std::size_t max_nesting = 64;

}  // namespace assay::notation
