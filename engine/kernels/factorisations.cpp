#include "assay/engine/kernels/factorisations.hpp"

#include <Eigen/Cholesky>
#include <Eigen/LU>

#include "assay/engine/tensor/reader.hpp"

namespace assay::engine {
namespace {

template <class T>
using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;
template <class T>
using Rows = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// Eigen's vectorised complex division squares the divisor, and overflows. This type has none.
template <class T>
using Worked = std::conditional_t<std::same_as<T, Complex>, std::complex<long double>, T>;

template <class T>
Matrix<Worked<T>> matrix_at(const Tensor& dense, std::int64_t place) {
  const std::int64_t rows = dense.shape().end()[-2];
  const std::int64_t columns = dense.shape().back();
  return Eigen::Map<const Rows<T>>(
             reinterpret_cast<const T*>(dense.data()) + place * rows * columns, rows, columns)
      .template cast<Worked<T>>();
}

/// `f` of each pair of matrices, which gives a matrix like that of `b`.
template <class T, class Function>
Tensor each_pair_as(const Tensor& a, const Tensor& b, const Function& f) {
  const Tensor left = copy_as(a, a.dtype());
  const Tensor right = copy_as(b, b.dtype());
  const std::int64_t rows = b.shape().end()[-2];
  const std::int64_t columns = b.shape().back();
  return Tensor::written(b.dtype(), b.shape(), [&](std::byte* target) {
    for (std::int64_t place = 0; place * rows * columns < b.size(); ++place) {
      Matrix<Worked<T>> result = matrix_at<T>(right, place);
      f(matrix_at<T>(left, place), result);
      Eigen::Map<Rows<T>>(reinterpret_cast<T*>(target) + place * rows * columns, rows, columns) =
          result.template cast<T>();
    }
  });
}

template <class Function>
Tensor each_pair(const Tensor& a, const Tensor& b, const Function& f) {
  return is_complex(a.dtype()) ? each_pair_as<Complex>(a, b, f) : each_pair_as<double>(a, b, f);
}

}  // namespace

Tensor determinants(const Tensor& a) {
  Shape shape = a.shape();
  shape.end()[-2] = shape.back() = 1;
  const Tensor blank = Tensor::written(a.dtype(), shape, [&](std::byte* target) {
    std::fill_n(target, element_count(shape) * byte_size(a.dtype()), std::byte{});
  });
  return each_pair(a, blank,
                   [](const auto& matrix, auto& result) { result(0, 0) = matrix.determinant(); });
}

Tensor solutions(const Call& call, const Tensor& a, const Tensor& b, Structure structure) {
  return each_pair(a, b, [&]<class T>(const Matrix<T>& matrix, Matrix<T>& x) {
    if (structure == Structure::lower)
      return matrix.template triangularView<Eigen::Lower>().solveInPlace(x);
    if (structure == Structure::upper)
      return matrix.template triangularView<Eigen::Upper>().solveInPlace(x);
    const Eigen::PartialPivLU<Matrix<T>> factors(matrix);
    call.require((factors.matrixLU().diagonal().array() != T(0)).all(), "the matrix is singular");
    x = factors.solve(x).eval();
  });
}

Tensor cholesky_factors(const Call& call, const Tensor& a) {
  return each_pair(a, a, [&]<class T>(const Matrix<T>& matrix, Matrix<T>& lower) {
    const Eigen::LLT<Matrix<T>> factors(matrix);
    call.require(factors.info() == Eigen::Success, "the matrix is not positive definite");
    lower = factors.matrixL();
  });
}

}  // namespace assay::engine
