#pragma once

#include <cstddef>
#include <cstdint>

#include "assay/core/dtype.hpp"

namespace assay::engine {

/// Converts `count` elements that lie `stride` elements apart into adjacent ones.
using Conversion = void (*)(const std::byte* from, std::int64_t stride, std::int64_t count,
                            std::byte* to);

/// Integers wrap, floats round to nearest even or truncate to integers, and a real dtype drops
/// the imaginary part. Within one dtype the bits are kept.
Conversion conversion(DType from, DType to);

}  // namespace assay::engine
