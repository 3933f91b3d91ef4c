#include "assay/reference/array/matrices.hpp"

#include <algorithm>

#include "assay/reference/array/axes.hpp"
#include "assay/reference/array/broadcast.hpp"
#include "assay/reference/scalar/arithmetic.hpp"
#include "assay/reference/scalar/complex_formulas.hpp"

namespace assay::reference {
namespace {

Complex operator*(const Complex& a, const Complex& b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}
Complex operator-(const Complex& a, const Complex& b) { return {a.re - b.re, a.im - b.im}; }
Complex value_of(Scalar x) { return {x.ball().re, x.ball().im}; }
Width magnitude(const Complex& z) { return Ball(z.re, z.im).magnitude(); }

Complex reciprocal(const Complex& z) {
  const Real square = z.re * z.re + z.im * z.im;
  return {z.re / square, -z.im / square};
}

Scalar constant_like(const Array& like, const Complex& z) {
  return Scalar(
      &like.tape->record(rounded(Ball(z.re, z.im), like.tape->worked(like.dtype)), like.dtype));
}

Shape joined(Shape batch, const Shape& rest) {
  batch.insert(batch.end(), rest.begin(), rest.end());
  return batch;
}

}  // namespace

Array transposed(const Array& x) {
  return tabulate(x, {x.shape[1], x.shape[0]}, [&](const Index& at) { return x({at[1], at[0]}); });
}

Array map_matrices(const std::vector<Array>& operands, const Shape& each,
                   const std::function<Array(const std::vector<Array>&)>& f) {
  Shape batch;
  for (const Array& x : operands)
    batch = broadcast_shape(batch, {x.shape.begin(), x.shape.end() - 2});
  std::vector<Array> batches;
  batches.reserve(operands.size());
  for (const Array& x : operands)
    batches.push_back(broadcast_to(x, joined(batch, {x.shape.end() - 2, x.shape.end()})));
  Array all{operands.front().tape, operands.front().dtype, joined(batch, each)};
  for_each_index(batch, [&](const Index& place) {
    std::vector<Array> matrices;
    matrices.reserve(batches.size());
    for (const Array& x : batches)
      matrices.push_back(tabulate(x, {x.shape.end() - 2, x.shape.end()},
                                  [&](const Index& at) { return x(joined(place, at)); }));
    std::ranges::copy(f(matrices).elements, std::back_inserter(all.elements));
  });
  return all;
}

Array true_inverse(const Array& a, bool is_triangular) {
  const std::int64_t n = a.shape[0];
  // Each row of A, with that of the identity after it.
  std::vector<std::vector<Complex>> rows(n, std::vector<Complex>(2 * n));
  for_each_index(a.shape, [&](const Index& at) {
    rows[at[0]][at[1]] = value_of(a(at));
    rows[at[0]][n + at[0]].re = 1;
  });
  for (std::int64_t k = 0; k < n; ++k) {
    for (std::int64_t i = k; i < n; ++i) {
      // Without pivoting, a triangle's zeros stay exactly zero.
      if (!is_triangular && magnitude(rows[i][k]) > magnitude(rows[k][k]))
        std::swap(rows[i], rows[k]);
    }
    if (magnitude(rows[k][k]) == 0) throw NotModelled("a singular matrix");
    const Complex scale = reciprocal(rows[k][k]);
    for (Complex& element : rows[k]) element = element * scale;
    for (std::int64_t i = 0; i < n; ++i) {
      const Complex factor = i == k ? Complex{} : rows[i][k];
      for (std::int64_t j = 0; j < 2 * n; ++j) rows[i][j] = rows[i][j] - factor * rows[k][j];
    }
  }
  return tabulate(a, a.shape,
                  [&](const Index& at) { return constant_like(a, rows[at[0]][n + at[1]]); });
}

Array true_product(const Array& a, const Array& b) {
  return tabulate(a, {a.shape[0], b.shape[1]}, [&](const Index& at) {
    Complex negated;
    for (std::int64_t k = 0; k < a.shape[1]; ++k)
      negated = negated - value_of(a({at[0], k})) * value_of(b({k, at[1]}));
    return constant_like(a, Complex{} - negated);
  });
}

Array times(const Array& a, const Array& b) {
  return tabulate(a, {a.shape[0], b.shape[1]}, [&](const Index& at) {
    Line terms;
    for (std::int64_t k = 0; k < a.shape[1]; ++k) terms.push_back(a({at[0], k}) * b({k, at[1]}));
    return total(a, terms);
  });
}

Array hermitian(const Array& a) {
  return tabulate(a, a.shape, [&](const Index& at) {
    const Scalar mirror = conj(a({at[1], at[0]}));
    const Scalar asymmetry = a(at) - mirror;
    if (!asymmetry.ball().is_zero())
      throw NotModelled("the derivative at a matrix that is not Hermitian");
    a.tape->without_tangent.push_back(asymmetry);
    return 0.5 * (a(at) + mirror);
  });
}

}  // namespace assay::reference
