// The lower and upper triangles of a batch of matrices.

#include <algorithm>
#include <cstring>

#include "assay/engine/autograd/rules.hpp"
#include "assay/engine/ops/shape.hpp"
#include "assay/engine/tensor/reader.hpp"

namespace assay::engine {
namespace {

enum class Side { lower, upper };

Tensor triangle(const Tensor& x, std::int64_t diagonal, Side side) {
  Call{side == Side::lower ? "tril" : "triu", {x}}.require(x.rank() >= 2, "it needs two axes");
  if (x.size() == 0) return x;
  const std::int64_t rows = x.shape()[x.rank() - 2], columns = x.shape().back();
  const std::int64_t width = byte_size(x.dtype());
  const Tensor y = Tensor::written(x.dtype(), x.shape(), [&](std::byte* target) {
    Reader(x, x.dtype()).read_into(target, x.size());
    // In row 0, the first column to the right of the cut.
    const std::int64_t cut = std::clamp(diagonal, -rows, columns) + (side == Side::lower ? 1 : 0);
    for (std::int64_t row = 0; row < x.size() / columns; ++row, target += columns * width) {
      const std::int64_t left = std::clamp<std::int64_t>(cut + row % rows, 0, columns);
      if (side == Side::upper) {
        std::memset(target, 0, left * width);
      } else {
        std::memset(target + left * width, 0, (columns - left) * width);
      }
    }
  });
  const auto same = [=](const Tensor& d) { return triangle(d, diagonal, side); };
  return record(y, {x}, linear_rule(same, same));
}

}  // namespace

Tensor tril(const Tensor& x, std::int64_t diagonal) { return triangle(x, diagonal, Side::lower); }

Tensor triu(const Tensor& x, std::int64_t diagonal) { return triangle(x, diagonal, Side::upper); }

}  // namespace assay::engine
