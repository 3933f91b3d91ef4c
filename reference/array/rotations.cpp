#include "assay/reference/array/rotations.hpp"

#include <algorithm>
#include <numeric>

namespace assay::reference {
namespace {

/// Each sweep squares what is left off the diagonal.
constexpr int sweeps = 16;

/// Takes columns p and q to c·p + s·q and -s̄·p + c̄·q.
void rotate(Plain& x, std::int64_t p, std::int64_t q, Plain::Entry c, Plain::Entry s) {
  for (std::int64_t i = 0; i < x.rows; ++i)
    x(i, q) =
        std::conj(c) * x(i, q) - std::conj(s) * std::exchange(x(i, p), c * x(i, p) + s * x(i, q));
}

/// Jacobi's method. It finds the unitary V that makes the columns of A·V orthogonal to each other,
/// or `is_two_sided`, to the other columns of V. They come in the order of that product.
Plain diagonalising(Plain a, bool is_two_sided) {
  Plain v = Plain::identity(a.columns);
  const auto gram = [&](std::int64_t p, std::int64_t q) {
    Plain::Entry product = 0;
    for (std::int64_t i = 0; i < a.rows; ++i)
      product += std::conj((is_two_sided ? v : a)(i, p)) * a(i, q);
    return product;
  };
  for_each_index({sweeps, a.columns, a.columns}, [&](const Index& at) {
    const std::int64_t p = at[1], q = at[2];
    const Plain::Entry off = p < q ? gram(p, q) : 0;
    if (std::abs(off) < std::numeric_limits<Width>::min()) return;
    const Width angle = std::atan(2 * std::abs(off) / (gram(p, p) - gram(q, q)).real()) / 2;
    for (Plain* x : {&a, &v})
      rotate(*x, p, q, std::cos(angle), std::sin(angle) * std::conj(off) / std::abs(off));
  });
  Index order(a.columns);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(
      order, {}, [&](std::int64_t j) { return gram(j, j).real() * (is_two_sided ? 1 : -1); });
  Plain sorted = v;
  for_each_index({v.rows, v.columns},
                 [&](const Index& at) { sorted(at[0], at[1]) = v(at[0], order[at[1]]); });
  return sorted;
}

Plain real_diagonal_of(Plain x) {
  for_each_index({x.rows, x.columns}, [&](const Index& at) {
    x(at[0], at[1]) = at[0] == at[1] ? x(at[0], at[1]).real() : 0;
  });
  return x;
}

}  // namespace

Plain Plain::of(const Array& matrix) {
  Plain x{matrix.shape[0], matrix.shape[1]};
  std::ranges::transform(matrix.elements, x.entries.begin(), [](Scalar each) {
    return Entry(each.centre(), each.ball().im.approximate());
  });
  return x;
}

Plain Plain::identity(std::int64_t n) {
  Plain x{n, n};
  for (std::int64_t i = 0; i < n; ++i) x(i, i) = 1;
  return x;
}

Plain Plain::operator*(const Plain& other) const {
  Plain y{rows, other.columns};
  for_each_index({rows, other.columns, columns}, [&](const Index& at) {
    y(at[0], at[1]) += (*this)(at[0], at[2]) * other(at[2], at[1]);
  });
  return y;
}

Plain Plain::adjoint() const {
  Plain y{columns, rows};
  for_each_index({rows, columns},
                 [&](const Index& at) { y(at[1], at[0]) = std::conj((*this)(at[0], at[1])); });
  return y;
}

Plain Plain::cut(std::int64_t height, std::int64_t width) const {
  Plain y{height, width};
  for_each_index({height, width},
                 [&](const Index& at) { y(at[0], at[1]) = (*this)(at[0], at[1]); });
  return y;
}

Width Plain::column_length(std::int64_t j) const {
  Width length = 0;
  for (std::int64_t i = 0; i < rows; ++i) length = std::hypot(length, std::abs((*this)(i, j)));
  return length;
}

Width Plain::norm() const {
  Width length = 0;
  for (const Entry each : entries) length = std::hypot(length, std::abs(each));
  return length;
}

/// Givens' method, on the columns of Aᴴ.
Factors triangular_factors(const Plain& a) {
  Plain q = Plain::identity(a.rows), lower = a.adjoint();
  for (std::int64_t j = 0; j < std::min(a.rows, a.columns); ++j) {
    for (std::int64_t i = j + 1; i < a.rows; ++i) {
      const Width length = std::hypot(std::abs(lower(j, j)), std::abs(lower(j, i)));
      if (length == 0) continue;
      const Plain::Entry c = std::conj(lower(j, j)) / length, s = std::conj(lower(j, i)) / length;
      for (Plain* x : {&q, &lower}) rotate(*x, j, i, c, s);
      lower(j, i) = 0;
    }
    const Width size = std::abs(lower(j, j));
    const Plain::Entry phase = size == 0 ? 1 : std::conj(lower(j, j)) / size;
    for (Plain* x : {&q, &lower}) {
      for (std::int64_t i = 0; i < x->rows; ++i) (*x)(i, j) *= phase;
    }
    lower(j, j) = size;
  }
  return {q, lower.adjoint(), Plain::identity(a.columns)};
}

Factors eigen_factors(const Plain& a) {
  const Plain v = diagonalising(a, true);
  return {v, real_diagonal_of(v.adjoint() * a * v), v};
}

Factors singular_factors(const Plain& a) {
  if (a.rows < a.columns) {
    const Factors mirrored = singular_factors(a.adjoint());
    return {mirrored.right, mirrored.middle.adjoint(), mirrored.left};
  }
  const Plain v = diagonalising(a, false);
  const Factors rest = triangular_factors(a * v);
  return {rest.left, real_diagonal_of(rest.middle), v};
}

}  // namespace assay::reference
