#include "assay/engine/machine/parallel.hpp"
#include "assay/engine/tensor/reader.hpp"

namespace assay::engine {
namespace {

constexpr std::int64_t tile = 64;

/// Copies a band of a column-major matrix, tile by tile, so that each cache line is fetched once.
void copy_band(const std::byte* source, DType from, std::int64_t rows, Run columns,
               std::byte* target, DType to) {
  const Conversion fetch = conversion(from, to), turn = conversion(to, to);
  const std::int64_t width = byte_size(to);
  alignas(64) std::array<std::byte, tile * tile * sizeof(Complex)> room;
  for (std::int64_t first = 0; first < columns.size; first += tile) {
    const std::int64_t count = std::min(tile, columns.size - first);
    for (std::int64_t column = 0; column < count; ++column) {
      fetch(source + (first + column) * columns.stride * byte_size(from), 1, rows,
            &room[column * tile * width]);
    }
    for (std::int64_t row = 0; row < rows; ++row)
      turn(&room[row * width], tile, count, target + (row * columns.size + first) * width);
  }
}

void copy_transposed(const Tensor& x, DType dtype, std::byte* target) {
  const std::vector<Run> runs = runs_of(x);
  const std::int64_t rows = runs[1].size, columns = runs[0].size, bands = pieces_of(rows, tile);
  const auto copy_bands = [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t band = begin; band < end; ++band) {
      const std::int64_t matrix = band / bands, row = band % bands * tile;
      const std::int64_t offset = offset_of(matrix, std::span(runs).subspan(2)) + row;
      copy_band(x.data() + offset * byte_size(x.dtype()), x.dtype(), std::min(tile, rows - row),
                runs[0], target + (matrix * rows + row) * columns * byte_size(dtype), dtype);
    }
  };
  in_parallel(x.size() / rows / columns * bands, tile * columns, copy_bands);
}

}  // namespace

bool reads_across_storage(const Tensor& x) {
  if (x.is_dense() || x.size() < 2 * block_size) return false;
  const std::vector<Run> runs = runs_of(x);
  return runs.size() > 1 && runs[0].stride >= 16 && runs[1].stride == 1 && runs[1].size >= 16;
}

Tensor copy_as(const Tensor& x, DType dtype) {
  return x.written_alike(dtype, [&](std::byte* target) {
    if (reads_across_storage(x)) return copy_transposed(x, dtype, target);
    in_parallel(x.size(), 1, [&](std::int64_t begin, std::int64_t end) {
      Reader reader(x, dtype);
      if (begin > 0) reader.seek(begin);
      reader.read_into(target + begin * byte_size(dtype), end - begin);
    });
  });
}

}  // namespace assay::engine
