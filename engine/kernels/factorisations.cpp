#include "assay/engine/kernels/factorisations.hpp"

#include <Eigen/Cholesky>
#include <Eigen/LU>

#include <Eigen/Eigenvalues>
#include <Eigen/Householder>
#include <Eigen/SVD>
#include <unsupported/Eigen/FFT>
#include "assay/engine/tensor/reader.hpp"

namespace assay::engine {
namespace {

template <class T>
using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;
template <class T>
using Rows = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// Nothing overflows on the way in these: not elimination, nor Eigen's complex division, which
/// squares the divisor.
template <class T>
using Worked = std::conditional_t<std::same_as<T, Complex>, std::complex<long double>, long double>;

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

/// Zeros with the batch axes of `a`.
Tensor blank_like(const Tensor& a, DType dtype, std::int64_t rows, std::int64_t columns) {
  Shape shape = a.shape();
  shape.end()[-2] = rows;
  shape.back() = columns;
  return Tensor::written(dtype, shape, [&](std::byte* target) {
    std::fill_n(target, element_count(shape) * byte_size(dtype), std::byte{});
  });
}

/// Real matrices are factored as complex ones, which stay real, so that Eigen is compiled once.
using Wide = Matrix<Worked<Complex>>;

Tensor side_by_side(const Tensor& a, std::int64_t columns, void (*factor)(const Wide&, Wide&)) {
  const Tensor blank = blank_like(a, DType::c128, a.shape().end()[-2], columns);
  return copy_as(each_pair_as<Complex>(copy_as(a, DType::c128), blank, factor), a.dtype());
}

}  // namespace

Tensor determinants(const Tensor& a) {
  const Tensor blank = blank_like(a, a.dtype(), 1, 1);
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

Tensor householder_factors(const Tensor& a) {
  return side_by_side(
      a, a.shape().end()[-2] + a.shape().back(), [](const Wide& matrix, Wide& both) {
        Wide q = Wide::Identity(matrix.rows(), matrix.rows()), r = matrix;
        Eigen::Vector<Wide::Scalar, Eigen::Dynamic> essential, room(both.cols());
        for (Eigen::Index j = 0; j < std::min(r.rows(), r.cols()); ++j) {
          Wide::Scalar tau;
          long double beta = 0;
          essential.resize(r.rows() - j - 1);
          r.col(j).tail(r.rows() - j).makeHouseholder(essential, tau, beta);
          for (Wide* x : {&q, &r})
            x->bottomRows(r.rows() - j).applyHouseholderOnTheLeft(essential, tau, room.data());
          r.col(j).tail(r.rows() - j).setZero();
          r(j, j) = beta;
        }
        both << q.adjoint(), r;
      });
}

Tensor eigen_factors(const Tensor& a) {
  return side_by_side(a, a.shape().back() + 1, [](const Wide& matrix, Wide& both) {
    const Eigen::SelfAdjointEigenSolver<Wide> factors(matrix);
    both << factors.eigenvectors(), factors.eigenvalues().cast<Wide::Scalar>();
  });
}

Tensor singular_factors(const Tensor& a) {
  return side_by_side(a, 2 * a.shape().back() + 1, [](const Wide& matrix, Wide& all) {
    const Eigen::JacobiSVD<Wide, Eigen::NoQRPreconditioner> factors(
        matrix, Eigen::ComputeFullU | Eigen::ComputeFullV);
    if (factors.info() != Eigen::Success) return void(all.setConstant(NAN));
    all << factors.matrixU(), factors.matrixV(), factors.singularValues().cast<Wide::Scalar>();
  });
}

Tensor spectra(const Tensor& x) {
  Tensor signals = copy_as(x, DType::c128);
  const std::int64_t n = x.shape().back();
  if (n == 1) return signals;
  Eigen::FFT<double> plan;
  return Tensor::written(DType::c128, x.shape(), [&](std::byte* target) {
    for (std::int64_t first = 0; first < x.size(); first += n)
      plan.fwd(reinterpret_cast<Complex*>(target) + first,
               reinterpret_cast<const Complex*>(signals.data()) + first, n);
  });
}

}  // namespace assay::engine
