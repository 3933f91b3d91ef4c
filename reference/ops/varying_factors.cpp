#include "assay/reference/ops/varying_factors.hpp"

#include "assay/reference/allowances/hooks.hpp"
#include "assay/reference/array/axes.hpp"
#include "assay/reference/array/broadcast.hpp"
#include "assay/reference/array/matrices.hpp"
#include "assay/reference/array/views.hpp"
#include "assay/reference/scalar/arithmetic.hpp"
#include "assay/reference/scalar/functions.hpp"
#include "assay/reference/scalar/parts.hpp"

namespace assay::reference {
namespace {

Array blurred(const Array& x, Width radius) {
  return map(x,
             [&](Scalar each) { return allow::error(Allowance::orthogonal_steps, each, radius); });
}

Scalar inner_product(Scalars a, Scalars b) {
  Line terms;
  for (std::size_t i = 0; i < a.size(); ++i) terms.push_back(conj(a[i]) * b[i]);
  return sum(terms);
}

/// The eigenvalues and eigenvectors of a symmetric matrix, by Newton's method from the true ones.
/// With R = I - VᵀV and S = VᵀAV, V gains V·E: Eᵢᵢ = Rᵢᵢ/2, and Eᵢⱼ = (Sᵢⱼ + λⱼ·Rᵢⱼ) / (λⱼ - λᵢ).
/// No step changes the value. Each makes one more order of derivatives right.
std::vector<Array> refined(const Array& a, const Plain& vectors, const std::vector<Width>& values,
                           Width error, Width rounding) {
  if (is_complex(a.dtype)) throw NotModelled("the derivative of vectors whose phase is free");
  Array v = tabulate(a, a.shape, [&](const Index& at) {
    Width radius = rounding;
    for (std::int64_t i = 0; i < a.shape[0]; ++i)
      radius += i == at[1]
                    ? 0
                    : error * std::abs(vectors(at[0], i)) / std::abs(values[i] - values[at[1]]);
    const Scalar centre = a.constant(Real::wide(vectors(at[0], at[1]).real()));
    return allow::error(Allowance::orthogonal_steps, centre, radius < 0.01 ? radius : unbounded);
  });
  Array lambda;
  for (int step = 0; step < a.tape->assumptions().order; ++step) {
    const Array gram = times(transposed(v), v), s = times(transposed(v), times(a, v));
    lambda = tabulate(a, {a.shape[0]},
                      [&](const Index& at) { return s({at[0], at[0]}) / gram({at[0], at[0]}); });
    const Array e = tabulate(a, a.shape, [&](const Index& at) {
      const Scalar own = lambda({at[1]});
      return change_in(at[0] == at[1] ? 0.5 * (1.0 - gram(at))
                                      : (s(at) - own * gram(at)) / (own - lambda({at[0]})));
    });
    v = zip({v, times(v, e)}, a.dtype, [](Scalars x) { return x[0] + x[1]; });
  }
  return {lambda, v};
}

}  // namespace

/// Gram and Schmidt's method: each column less its parts along those before, over its length.
std::vector<Array> varying_qr(const Array& given, const Factors& at, Width rounding) {
  const Plain centres = Plain::of(given);
  const std::int64_t least = std::min(centres.rows, centres.columns);
  Array r =
      tabulate(given, {least, centres.columns}, [&](const Index&) { return given.constant(0); });
  std::vector<Line> q;
  for (std::int64_t j = 0; j < centres.columns; ++j) {
    const Line column =
        blurred(selected(given, 1, j), rounding * centres.column_length(j)).elements;
    Line rest = column;
    for (std::int64_t i = 0; i < std::ssize(q); ++i) {
      r({i, j}) = inner_product(q[i], column);
      for (std::size_t k = 0; k < rest.size(); ++k) rest[k] = rest[k] - q[i][k] * r({i, j});
    }
    if (j >= least) continue;
    r({j, j}) = given.constant(at.middle(j, j).real() < 0 ? -1 : 1) *
                sqrt_of_squares(real(inner_product(rest, rest)));
    for (Scalar& each : rest) each = each / r({j, j});
    q.push_back(rest);
  }
  // dR = T·R mixes the rows of a column, as projecting its own product Q·R does.
  for (std::int64_t j = 1; j < least && given.tape->allows(Allowance::mixed_rows); ++j) {
    Line rebuilt;
    for (std::int64_t row = 0; row < centres.rows; ++row) {
      Line terms;
      for (std::int64_t k = 0; k <= j; ++k) terms.push_back(q[k][row] * r({k, j}));
      rebuilt.push_back(sum(terms));
    }
    for (std::int64_t i = 0; i < j; ++i) r({i, j}) = inner_product(q[i], rebuilt);
  }
  // A wide R has no inverse, so its derivative comes from R = QᵀA, also where that is 0.
  const bool is_wide =
      centres.rows < centres.columns && given.tape->allows(Allowance::wide_triangle);
  for (std::int64_t i = 0; i < least && is_wide; ++i) {
    for (std::int64_t j = 0; j < i; ++j)
      r({i, j}) = inner_product(q[i], selected(given, 1, j).elements);
  }
  return {from_lines({given.tape, given.dtype, {centres.rows, least}}, 0, centres.rows, q), r};
}

std::vector<Array> varying_eigh(const Array& a, const Factors& at, Width rounding) {
  std::vector<Width> values(a.shape[0]);
  for (std::int64_t i = 0; i < a.shape[0]; ++i) values[i] = at.middle(i, i).real();
  const Width error = rounding * at.middle.norm();
  return refined(blurred(a, error), at.left, values, error, rounding);
}

/// V holds the eigenvectors of AᵀA, and the columns of A·V are σ·u.
std::vector<Array> varying_svd(const Array& given, const Factors& at, Width rounding) {
  if (given.shape[0] < given.shape[1]) {
    const std::vector<Array> mirrored =
        varying_svd(transposed(given), {at.right, at.middle, at.left}, rounding);
    return {transposed(mirrored[2]), mirrored[1], transposed(mirrored[0])};
  }
  std::vector<Width> squares(given.shape[1]);
  for (std::int64_t i = 0; i < given.shape[1]; ++i) squares[i] = std::norm(at.middle(i, i));
  const Width size = at.middle.norm();
  const Array a = blurred(given, rounding * size);
  const Array v =
      refined(times(transposed(a), a), at.right, squares, rounding * size * size, rounding).back();
  const Array scaled = times(a, v);
  const Array sigma =
      reduce(scaled, Reduction::over(scaled, {0}, false), a.dtype,
             [](Scalars column) { return sqrt_of_squares(inner_product(column, column)); });
  return {zip({scaled, sigma}, a.dtype, [](Scalars x) { return x[0] / x[1]; }), sigma,
          transposed(v)};
}

}  // namespace assay::reference
