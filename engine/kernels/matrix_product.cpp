#include "assay/engine/kernels/matrix_product.hpp"

#include <Eigen/Core>

#include "assay/engine/kernels/panels.hpp"
#include "assay/engine/machine/parallel.hpp"
#include "assay/engine/tensor/reader.hpp"

namespace assay::engine {
namespace {

Shape stacked(Shape batch, std::int64_t rows, std::int64_t columns) {
  batch.insert(batch.end(), {rows, columns});
  return batch;
}

/// The matrices of a tensor, broadcast to a batch.
template <class T>
class Stack {
 public:
  Stack(const Tensor& x, const Shape& batch)
      : all_(broadcast_view(x, stacked(batch, x.shape().end()[-2], x.shape().back()))) {
    for (std::size_t axis = batch.size(); axis-- > 0;)
      batch_.push_back({batch[axis], all_.strides()[axis]});
  }

  /// The part of one matrix from this row and column on.
  Strided<T> at(std::int64_t matrix, std::int64_t row, std::int64_t column) const {
    const std::int64_t down = all_.strides().end()[-2], across = all_.strides().back();
    const std::int64_t offset = offset_of(matrix, batch_) + row * down + column * across;
    return {reinterpret_cast<const T*>(all_.data()) + (all_.size() == 0 ? 0 : offset), down,
            across};
  }

 private:
  Tensor all_;
  std::vector<Run> batch_;
};

/// Eigen's blocked kernel scales by 1 + 0i, which would turn a complex infinity into NaN.
template <class T>
void multiply(Strided<T> a, Strided<T> b, Extents extents, T* product, std::int64_t stride) {
  using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  using Strides = Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>;
  using Factor = Eigen::Map<const Matrix, 0, Strides>;
  const auto [rows, depth, columns] = extents;
  Eigen::Map<Matrix, 0, Strides>(product, rows, columns, {stride, 1}) =
      Factor(a.data, rows, depth, {a.down, a.across})
          .lazyProduct(Factor(b.data, depth, columns, {b.down, b.across}));
}

/// A task is a block of rows, in one strip of columns of one matrix.
template <ComputeType T>
Tensor product_in(const Tensor& a, const Tensor& b, const Shape& batch) {
  constexpr std::int64_t height = 510, width = panel_bytes / sizeof(T);
  const std::int64_t m = a.shape().end()[-2], k = a.shape().back(), n = b.shape().back();
  const auto worked = [](const Tensor& x) {
    return x.dtype() == dtype_of<T> ? x : copy_as(x, dtype_of<T>);
  };
  const Stack<T> left(worked(a), batch), right(worked(b), batch);
  const std::int64_t blocks = pieces_of(m, height), strips = pieces_of(n, width);
  return Tensor::written(dtype_of<T>, stacked(batch, m, n), [&](std::byte* target) {
    const auto multiply_tasks = [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t task = begin; task < end; ++task) {
        const std::int64_t matrix = task / strips / blocks;
        const std::int64_t row = task / strips % blocks * height, column = task % strips * width;
        multiply(left.at(matrix, row, 0), right.at(matrix, 0, column),
                 {std::min(height, m - row), k, std::min(width, n - column)},
                 reinterpret_cast<T*>(target) + (matrix * m + row) * n + column, n);
      }
    };
    // A row of a strip takes about as long as `k` elements of an elementwise operator.
    in_parallel(element_count(batch) * blocks * strips, std::min(height, m) * k, multiply_tasks);
  });
}

Tensor unrounded_product(const Tensor& a, const Tensor& b, const Shape& batch) {
  switch (compute_dtype(a.dtype())) {
    case DType::i64: return product_in<std::uint64_t>(a, b, batch);
    case DType::f32: return product_in<float>(a, b, batch);
    case DType::f64: return product_in<double>(a, b, batch);
    default: return product_in<Complex>(a, b, batch);
  }
}

}  // namespace

Tensor matrix_product(const Tensor& a, const Tensor& b, const Shape& batch) {
  const Tensor product = unrounded_product(a, b, batch);
  return product.dtype() == a.dtype() ? product : copy_as(product, a.dtype());
}

}  // namespace assay::engine
