#include "assay/engine/kernels/matrix_product.hpp"

#include <Eigen/Core>

#include "assay/engine/tensor/reader.hpp"

namespace assay::engine {
namespace {

Shape stacked(Shape batch, std::int64_t rows, std::int64_t columns) {
  batch.insert(batch.end(), {rows, columns});
  return batch;
}

template <ComputeType T>
Tensor product_in(const Tensor& a, const Tensor& b, const Shape& batch) {
  using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  const std::int64_t m = a.shape()[a.rank() - 2];
  const std::int64_t k = a.shape().back();
  const std::int64_t n = b.shape().back();
  Reader left(broadcast_view(a, stacked(batch, m, k)), dtype_of<T>);
  Reader right(broadcast_view(b, stacked(batch, k, n)), dtype_of<T>);
  const Shape shape = stacked(batch, m, n);
  return Tensor::written(dtype_of<T>, shape, [&](std::byte* target) {
    for (std::int64_t start = 0; start < element_count(shape); start += m * n) {
      const Eigen::Map<const Matrix> x(left.next_as<T>(m * k), m, k);
      const Eigen::Map<const Matrix> y(right.next_as<T>(k * n), k, n);
      Eigen::Map<Matrix> product(reinterpret_cast<T*>(target) + start, m, n);
      // Eigen's blocked kernel has no vectors of 64-bit integers, and it scales by 1 + 0i, which
      // turns a complex infinity into NaN.
      if constexpr (std::floating_point<T>) {
        product.noalias() = x * y;
      } else {
        product.noalias() = x.lazyProduct(y);
      }
    }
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
