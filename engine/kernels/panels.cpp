#include "assay/engine/kernels/panels.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "assay/engine/machine/vectors.hpp"

namespace assay::engine {
namespace {

/// A tile of the product stays in registers: 6 rows of 4 vectors among 32, or of 2 among 16.
constexpr int tile_rows = 6;
/// So that a packed panel stays in the second-level cache.
constexpr std::int64_t panel_depth = 512;

/// Some columns of `b`, packed row after row and padded with zeros to `vectors` vectors.
template <class T, int bytes, int vectors>
class Panel {
 public:
  static constexpr std::int64_t lanes = bytes / sizeof(T), width = vectors * lanes;

  Panel(Strided<T> b, std::int64_t depth, std::int64_t columns) : depth_(depth), columns_(columns) {
    if (columns == width && b.across == 1) {
      for (std::int64_t k = 0; k < depth; ++k)
        std::memcpy(&packed_[k * width], b.data + k * b.down, width * sizeof(T));
      return;
    }
    if (columns < width) std::fill_n(packed_.data(), depth * width, T{0});
    // Short stretches of each column keep both sides of the copy in the first-level cache.
    for (std::int64_t first = 0; first < depth; first += 16) {
      for (std::int64_t column = 0; column < columns; ++column) {
        for (std::int64_t k = first; k < std::min(first + 16, depth); ++k)
          packed_[k * width + column] = b.data[k * b.down + column * b.across];
      }
    }
  }

  /// Stores or adds the product of up to `tile_rows` rows of `a` with the panel.
  void multiply(Strided<T> a, std::int64_t rows, T* product, std::int64_t stride, bool adds) const {
    using Vector [[gnu::vector_size(bytes), gnu::may_alias]] = T;
    std::array<const T*, tile_rows> starts;
    for (int i = 0; i < tile_rows; ++i) starts[i] = a.data + (i < rows ? i : 0) * a.down;
    Vector sums[tile_rows][vectors] = {};
    const auto* factors = reinterpret_cast<const Vector*>(packed_.data());
    for (std::int64_t k = 0; k < depth_; ++k, factors += vectors) {
#pragma GCC unroll 6
      for (int i = 0; i < tile_rows; ++i) {
#pragma GCC unroll 4
        for (int j = 0; j < vectors; ++j) sums[i][j] += starts[i][k * a.across] * factors[j];
      }
    }
    alignas(bytes) std::array<std::array<T, width>, tile_rows> tile;
#pragma GCC unroll 24
    for (int i = 0; i < tile_rows * vectors; ++i)
      reinterpret_cast<Vector*>(tile.data())[i] = sums[i / vectors][i % vectors];
    for (std::int64_t i = 0; i < rows; ++i) store(tile[i].data(), product + i * stride, adds);
  }

 private:
  void store(const T* __restrict sums, T* __restrict row, bool adds) const {
    const auto store_first = [&](std::int64_t count) {
      for (std::int64_t j = 0; j < count; ++j) row[j] = adds ? row[j] + sums[j] : sums[j];
    };
    columns_ == width ? store_first(width) : store_first(columns_);
  }

  alignas(bytes) std::array<T, panel_depth * width> packed_;
  std::int64_t depth_, columns_;
};

template <class Packed, class T>
void multiply_by_panels(Strided<T> a, Strided<T> b, Extents extents, T* product,
                        std::int64_t stride) {
  const auto [rows, depth, columns] = extents;
  for (std::int64_t k = 0; k == 0 || k < depth; k += panel_depth) {
    for (std::int64_t column = 0; column < columns; column += Packed::width) {
      const Packed panel({b.data + k * b.down + column * b.across, b.down, b.across},
                         std::min(panel_depth, depth - k),
                         std::min(Packed::width, columns - column));
      for (std::int64_t row = 0; row < rows; row += tile_rows) {
        panel.multiply({a.data + row * a.down + k * a.across, a.down, a.across},
                       std::min<std::int64_t>(tile_rows, rows - row),
                       product + row * stride + column, stride, k > 0);
      }
    }
  }
}

template <class T>
void multiply_in(Strided<T> a, Strided<T> b, Extents extents, T* product, std::int64_t stride) {
  vectorised([=]<int bytes>(VectorBytes<bytes>) {
    using Narrow = Panel<T, bytes, 1>;
    using Wide = Panel<T, bytes, bytes == 64 ? 4 : 2>;
    if (extents.columns <= Narrow::width)
      return multiply_by_panels<Narrow>(a, b, extents, product, stride);
    multiply_by_panels<Wide>(a, b, extents, product, stride);
  });
}

}  // namespace

void multiply(Strided<float> a, Strided<float> b, Extents extents, float* product,
              std::int64_t stride) {
  multiply_in(a, b, extents, product, stride);
}

void multiply(Strided<double> a, Strided<double> b, Extents extents, double* product,
              std::int64_t stride) {
  multiply_in(a, b, extents, product, stride);
}

}  // namespace assay::engine
