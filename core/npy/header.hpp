#pragma once

#include "assay/core/npy.hpp"

namespace assay::npy {

/// NumPy's own limit.
inline constexpr std::size_t max_rank = 64;

/// What the Python dictionary at the start of a file says.
struct Header {
  DType dtype = DType::f32;
  /// The byte order is not this machine's.
  bool is_swapped = false;
  bool is_fortran = false;
  /// Two bytes of no type, which `dtype` takes for bf16.
  bool is_untyped = false;
  Shape shape;
};

Header parse_header(std::string_view text);
/// In this machine's byte order, and with NumPy's spare room for the outermost size to grow.
std::string header_text(DType dtype, const Shape& shape, bool is_fortran);

}  // namespace assay::npy
