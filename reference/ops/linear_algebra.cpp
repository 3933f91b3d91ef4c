// A factorisation gives the exact result for a nearby matrix. So these put that backward error on
// the matrix's elements, and let the balls carry it to the result.

#include <algorithm>
#include <bit>

#include "assay/reference/allowances/elimination.hpp"
#include "assay/reference/array/axes.hpp"
#include "assay/reference/array/broadcast.hpp"
#include "assay/reference/array/matrices.hpp"
#include "assay/reference/array/promotion.hpp"
#include "assay/reference/array/views.hpp"
#include "assay/reference/ops/families.hpp"
#include "assay/reference/ops/settings.hpp"
#include "assay/reference/scalar/arithmetic.hpp"
#include "assay/reference/scalar/functions.hpp"
#include "assay/reference/scalar/parts.hpp"

namespace assay::reference {
namespace {

using Matrices = std::vector<Array>;

/// Cofactors take 2ⁿ·n products.
constexpr std::int64_t most_rows_of_a_determinant = 12;

Array square_matrices(const Call& call) {
  Array a = call.array("A");
  require_dtype(a.dtype, Dtypes::inexact);
  require(!is_16_bit_float(a.dtype), "dtype", "it takes no {}", name(a.dtype));
  require(a.rank() > 1 && a.shape.back() == a.shape.end()[-2], "matrix.square", "{} is not square",
          a.type());
  specify_only_if_finite(a);
  return a;
}

Shape last_two(const Array& x) { return {x.shape.end() - 2, x.shape.end()}; }

/// Whether the series below shrinks fourfold with each term. For any positive v, the spectral
/// radius of a matrix M of allowances is at most the largest (M·v)ᵢ / vᵢ, whatever its scaling.
bool is_contraction(const Array& m) {
  std::vector<Width> v(m.shape[0], 1);
  for (int round = 0; round < 4; ++round) {
    std::vector<Width> next(v.size());
    for_each_index(m.shape,
                   [&](const Index& at) { next[at[0]] += m(at).ball().allowance() * v[at[1]]; });
    if (std::ranges::equal(next, v, [](Width a, Width b) { return a < b / 4; })) return true;
    v = next;
  }
  return false;
}

/// With W = A⁻¹ and X₀ = W·B, changes E of A and F of B give X₀ + D - W·E·D + (W·E)²·D - ..., where
/// D = W·(F - E·X₀).
Array solution(const Array& a, const Array& b, bool is_triangular) {
  const Array w = true_inverse(a, is_triangular);
  const Array e = zip({a, allow::eliminating(a, is_triangular)}, a.dtype,
                      [](Scalars x) { return fixed(x[0]) - x[1]; });
  if (a.tape->assumptions().range_fault == RangeFault::none && !is_contraction(times(w, e)))
    throw NotModelled("a matrix that is singular to working precision");
  std::vector<Array> series{true_product(w, b)};
  Array residual = times(e, series.front());
  for_each_index(b.shape, [&](const Index& at) { residual(at) = residual(at) + change_in(b(at)); });
  series.push_back(times(w, residual));
  // Each further term gives one more order of derivatives, and the error of the order before.
  while (a.tape->assumptions().differentiates && series.size() < 4)
    series.push_back(times(w, times(e, series.back())));
  const Array x = tabulate(a, b.shape, [&](const Index& at) {
    Line terms;
    for (const Array& term : series) terms.push_back(term(at));
    return total(a, terms);
  });
  return allow::substituting(x, a);
}

Array quotient(const Call& call, const Array& a, const Array& b, bool is_triangular) {
  const bool left = call.flag("left");
  if (b.dtype != a.dtype && is_triangular) throw NotModelled("a right side of another dtype");
  require_same_dtype(a, b);
  specify_only_if_finite(b);
  require(b.rank() > 1 && b.shape.end()[left ? -2 : -1] == a.shape.back(), "matmul.inner",
          "the sizes of {} and {} differ", a.type(), b.type());
  return map_matrices({a, b}, last_two(b), [&](const Matrices& m) {
    if (m[0].elements.empty()) return m[1];
    return left ? solution(m[0], m[1], is_triangular)
                : transposed(solution(transposed(m[0]), transposed(m[1]), is_triangular));
  });
}

Array solve(const Call& call) {
  const Array a = square_matrices(call), b = call.array("B");
  if (b.rank() != 1 && b.shape != Shape(a.shape.begin(), a.shape.end() - 1))
    return quotient(call, a, b, false);
  if (!call.flag("left")) throw NotModelled("a vector on the left of the matrix");
  const Array x = quotient(call, a, unsqueezed(b, b.rank()), false);
  return selected(x, x.rank() - 1, 0);
}

Array solve_triangular(const Call& call) {
  const Array given = square_matrices(call);
  const Array a = tabulate(given, given.shape, [&](const Index& at) {
    const std::int64_t above = at.back() - at.end()[-2];
    if (above == 0) return call.flag("unitriangular") ? given.constant(1) : given(at);
    return (above > 0) == call.flag("upper") ? given(at) : given.constant(0);
  });
  return quotient(call, a, call.array("B"), true);
}

Array inv(const Call& call) {
  const Array a = square_matrices(call);
  const Array identity =
      tabulate(a, last_two(a), [&](const Index& at) { return a.constant(at[0] == at[1] ? 1 : 0); });
  return map_matrices({a}, last_two(a),
                      [&](const Matrices& m) { return solution(m[0], identity, false); });
}

/// By cofactors: `minors[s]` is the determinant of the first |s| rows in the set of columns s.
Array determinant(const Matrices& m) {
  const std::int64_t n = m[0].shape[0];
  const Array a = allow::eliminating(m[0], false);
  Line minors{a.constant(1)};
  for (unsigned columns = 1; columns < 1U << n; ++columns) {
    Line terms;
    for (std::int64_t j = n; j-- > 0;) {
      if ((columns >> j & 1) == 0) continue;
      const Scalar term = a({std::popcount(columns) - 1, j}) * minors[columns - (1U << j)];
      terms.push_back(terms.size() % 2 == 0 ? term : -term);
    }
    minors.push_back(total(a, terms));
  }
  return allow::partials_by_inverse({a.tape, a.dtype, {}, {minors.back()}}, m[0]);
}

Array det(const Call& call) {
  const Array a = square_matrices(call);
  if (a.shape.back() > most_rows_of_a_determinant)
    throw NotModelled("a determinant of over 12 rows, which cofactors cannot afford");
  return map_matrices({a}, {}, determinant);
}

/// With s = a[i,j] - Σₖ l[i,k]·conj(l[j,k]) over k < j: l[i,j] = s / l[j,j], and l[j,j] = √s.
Array lower_factor(const Array& given) {
  const Array a = given.tape->assumptions().differentiates
                      ? allow::solving_with_the_factor(hermitian(given))
                      : given;
  Array l = map(a, [&](Scalar) { return a.constant(0); });
  for_each_index(a.shape, [&](const Index& at) {
    const std::int64_t i = at[0], j = at[1];
    if (j > i) return;
    Line terms{a(at)};
    for (std::int64_t k = 0; k < j; ++k) terms.push_back(-(l({i, k}) * conj(l({j, k}))));
    const Scalar rest = total(a, terms);
    if (i == j && !(rest.centre() > 4 * rest.ball().allowance()))
      throw NotModelled("a matrix that may not be positive definite");
    l(at) = i == j ? a.constant(1) * sqrt(real(rest)) : rest / l({j, j});
  });
  if (!l.tape->assumptions().differentiates) return l;
  l = allow::partials_by_inverse_factor(l, given);
  // A gradient is fixed only up to an anti-Hermitian part, and libtorch's has one if it is complex.
  if (is_complex(l.dtype))
    std::ranges::copy(l.elements, std::back_inserter(l.tape->without_cotangent));
  return l;
}

Array adjoint(const Array& x) {
  return map(transposed(x), [](Scalar each) { return conj(each); });
}

Array cholesky(const Call& call) {
  const Array a = square_matrices(call);
  return map_matrices({a}, last_two(a), [&](const Matrices& m) {
    return call.flag("upper") ? adjoint(lower_factor(adjoint(m[0]))) : lower_factor(m[0]);
  });
}

}  // namespace

std::vector<Definition> linear_algebra_operators() {
  return {{"det", det},
          {"inv", inv},
          {"solve", solve},
          {"solve_triangular", solve_triangular},
          {"cholesky", cholesky}};
}

}  // namespace assay::reference
