#pragma once

// The inner kernel of a real matrix product. Eigen's is bound to one width of vector when compiled.

#include <cstdint>

namespace assay::engine {

/// The most that a row of `b` may take.
inline constexpr std::int64_t panel_bytes = 256;

template <class T>
struct Strided {
  const T* data;
  std::int64_t down, across;
};

/// Of a product [rows, depth] · [depth, columns].
struct Extents {
  std::int64_t rows, depth, columns;
};

/// Stores a · b, with its rows `stride` elements apart.
void multiply(Strided<float> a, Strided<float> b, Extents extents, float* product,
              std::int64_t stride);
void multiply(Strided<double> a, Strided<double> b, Extents extents, double* product,
              std::int64_t stride);

}  // namespace assay::engine
