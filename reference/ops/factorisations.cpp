// qr, eigh and svd have many right answers. The back end's stands if its outer factors are
// orthogonal and they multiply back to the matrix. If not, it is held to the reference's own.

#include <algorithm>

#include "assay/reference/allowances/hooks.hpp"
#include "assay/reference/array/axes.hpp"
#include "assay/reference/array/matrices.hpp"
#include "assay/reference/array/promotion.hpp"
#include "assay/reference/array/rotations.hpp"
#include "assay/reference/ops/families.hpp"
#include "assay/reference/ops/settings.hpp"
#include "assay/reference/ops/varying_factors.hpp"
#include "assay/reference/scalar/arithmetic.hpp"
#include "assay/reference/scalar/parts.hpp"
#include "assay/reference/scalar/selection.hpp"

namespace assay::reference {
namespace {

enum class Method { qr, eigh, svd };

/// One matrix of a batch, and the form of its factors.
struct Problem {
  Method method;
  Array matrix;
  bool is_full;
  Plain a = Plain::of(matrix);
  std::int64_t least = std::min(a.rows, a.columns);

  /// (m + n)·u, and more where products are complex.
  Width rounding() const {
    const Tape& tape = *matrix.tape;
    const std::int64_t steps =
        tape.allows(Allowance::orthogonal_steps) ? 2 * (a.rows + a.columns) : 0;
    return static_cast<Width>(steps * (is_complex(matrix.dtype) ? 2 : 1)) *
           tape.worked(matrix.dtype).unit_roundoff;
  }
  /// The radius of column j of the residual.
  Width radius(std::int64_t j) const {
    const Precision& worked = matrix.tape->worked(matrix.dtype);
    return rounding() * ((method == Method::qr ? a.column_length(j) : a.norm()) +
                         worked.quantum / worked.unit_roundoff);
  }
  Shape left_shape() const { return {a.rows, is_full ? a.rows : least}; }
  Shape right_shape() const { return {is_full ? a.columns : least, a.columns}; }
  std::vector<Shape> result_shapes() const {
    if (method == Method::qr) return {left_shape(), {left_shape()[1], a.columns}};
    if (method == Method::eigh) return {{least}, left_shape()};
    return {left_shape(), {least}, right_shape()};
  }
};

Factors own_factors(const Problem& p) {
  const Factors all = (p.method == Method::qr     ? triangular_factors
                       : p.method == Method::eigh ? eigen_factors
                                                  : singular_factors)(p.a);
  const std::int64_t height = p.left_shape()[1],
                     width = p.method == Method::qr ? p.a.columns : p.right_shape()[0];
  return {all.left.cut(p.a.rows, height), all.middle.cut(height, width),
          all.right.cut(p.a.columns, width)};
}

/// The back end's factors of the matrix at `place` in the batch, in the form of `own`.
Factors claimed_factors(const Problem& p, Factors own,
                        const std::vector<std::vector<Number>>& claims, std::size_t place) {
  const auto fill = [&](Plain& x, std::size_t result) {
    for (std::size_t i = 0; i < x.entries.size(); ++i)
      x.entries[i] = as_complex(claims[result][place * x.entries.size() + i]);
  };
  fill(own.left, p.method == Method::eigh ? 1 : 0);
  if (p.method == Method::qr) {
    fill(own.middle, 1);
    return own;
  }
  Plain values{1, p.least}, rows = own.right.adjoint();
  fill(values, p.method == Method::eigh ? 0 : 1);
  for (std::int64_t i = 0; i < p.least; ++i) own.middle(i, i) = values(0, i);
  if (p.method == Method::svd) fill(rows, 2);
  own.right = p.method == Method::svd ? rows.adjoint() : own.left;
  return own;
}

bool is_within(const Plain& x, const Plain& wanted,
               const std::function<Width(std::int64_t)>& radius) {
  bool holds = true;
  for_each_index({x.rows, x.columns}, [&](const Index& at) {
    holds &= std::abs(x(at[0], at[1]) - wanted(at[0], at[1])) <= radii_allowed * radius(at[1]);
  });
  return holds;
}

bool is_right(const Problem& p, const Factors& f) {
  bool holds = is_within(f.left * f.middle * f.right.adjoint(), p.a,
                         [&](std::int64_t j) { return p.radius(j); });
  for (const Plain& x : {f.left, f.right})
    holds &= is_within(x.adjoint() * x, Plain::identity(x.columns),
                       [&](std::int64_t) { return p.rounding(); });
  for_each_index({f.middle.rows, f.middle.columns}, [&](const Index& at) {
    holds &= at[0] <= at[1] || f.middle(at[0], at[1]) == Plain::Entry{};
  });
  for (std::int64_t i = 0; i < p.least && p.method != Method::qr; ++i) {
    const Width value = f.middle(i, i).real(),
                before = i > 0 ? f.middle(i - 1, i - 1).real() : value;
    holds &= p.method == Method::eigh ? value >= before : value <= before && value >= 0;
  }
  return holds;
}

/// Each vector is free up to a sign or a phase, which is taken from the claim.
Factors turned_like(const Problem& p, const Factors& own, const Factors& claim) {
  const Plain overlap = own.left.adjoint() * claim.left;
  Plain left = Plain::identity(own.left.columns), right = Plain::identity(own.right.columns);
  for (std::int64_t j = 0; j < left.rows; ++j) {
    if (std::isnormal(std::abs(overlap(j, j))))
      left(j, j) = overlap(j, j) / std::abs(overlap(j, j));
    if (p.method != Method::qr && j < right.rows) right(j, j) = left(j, j);
  }
  return {own.left * left, left.adjoint() * own.middle * right, own.right * right};
}

/// The operator's results, with the radii of the residuals times `share`.
std::vector<Array> results_of(const Problem& p, const Factors& f, Width share) {
  const auto balls = [&](const Plain& x, DType dtype,
                         const std::function<Width(const Index&)>& radius) {
    return tabulate({p.matrix.tape, dtype}, {x.rows, x.columns}, [&](const Index& at) {
      Ball ball(Real::wide(x(at[0], at[1]).real()),
                is_complex(dtype) ? Real::wide(x(at[0], at[1]).imag()) : Real());
      ball.radius = radius(at);
      return Scalar(&p.matrix.tape->record_unrounded(ball, dtype));
    });
  };
  const DType dtype = p.matrix.dtype;
  const auto of_unit = [&](const Index&) { return share * p.rounding(); };
  const Array left = balls(f.left, dtype, of_unit);
  if (p.method == Method::qr)
    return {left, balls(f.middle, dtype, [&](const Index& at) {
              return at[0] > at[1] ? 0 : share * p.radius(at[1]);
            })};
  Plain diagonal{1, p.least};
  for (std::int64_t i = 0; i < p.least; ++i) diagonal(0, i) = f.middle(i, i);
  const Array values =
      balls(diagonal, part_dtype(dtype), [&](const Index&) { return share * p.radius(0); });
  if (p.method == Method::eigh) return {values, left};
  return {left, values, balls(f.right.adjoint(), dtype, of_unit)};
}

std::vector<Array> factors_of_one(const Problem& p, const std::vector<std::vector<Number>>& claims,
                                  std::size_t place) {
  const Factors own = own_factors(p);
  const Factors claim = claims.empty() ? own : claimed_factors(p, own, claims, place);
  const Factors turned = turned_like(p, own, claim);
  if (p.a.norm() > p.matrix.tape->stored(p.matrix.dtype).largest / 4)
    throw NotModelled("a matrix whose norm is near the end of the range");
  std::vector<Array> results;
  if (p.matrix.tape->assumptions().differentiates) {
    if (p.is_full && p.a.rows != p.a.columns) throw NotModelled("the derivative of spare vectors");
    results = (p.method == Method::qr     ? varying_qr
               : p.method == Method::eigh ? varying_eigh
                                          : varying_svd)(p.matrix, turned, p.rounding() / 4);
    // Libraries get every derivative from one matrix product, through which a pole spreads.
    const auto has_pole = [](const Array& x) {
      return !std::ranges::all_of(x.elements, [](Scalar each) {
        return each.ball().is_finite() && !each.ball().is_unknown();
      });
    };
    if (std::ranges::any_of(results, has_pole))
      throw NotModelled("the derivative of factors whose values are equal or zero");
    // So does a derivative that is not finite, from any element to all.
    const Scalar whole = sum(map(p.matrix, [](Scalar x) { return 0.0 * x; }).elements);
    for (Array& x : results) x = map(x, [&](Scalar each) { return select_over(each, whole); });
  } else if (!std::ranges::all_of(p.matrix.elements, &Ball::is_exact, &Scalar::ball)) {
    results = results_of(p, own, unbounded);
  } else if (claims.empty() || is_right(p, claim)) {
    results = results_of(p, claim, 1);
  } else {
    // Factors that are this near the true ones in every element would have passed.
    results =
        results_of(p, turned, 1 / (4 * std::sqrt(static_cast<Width>(p.a.rows + p.a.columns))));
  }
  // Without the back end's signs, only eigenvalues and singular values are known.
  for (std::size_t i = 0; i < results.size() && claims.empty(); ++i) {
    if (p.result_shapes()[i].size() > 1) results[i] = map(results[i], undetermined);
  }
  return results;
}

/// eigh reads one triangle.
Array mirrored_triangle(const Call& call, const Array& a) {
  if (call.tape.assumptions().differentiates) return hermitian(a);
  return tabulate(a, a.shape, [&](const Index& at) {
    if (at[0] == at[1]) return real(a(at));
    return (at[0] > at[1]) == (call.choice("UPLO") == "L") ? a(at) : conj(a({at[1], at[0]}));
  });
}

template <Method method>
Results factorise(const Call& call) {
  const Array a = call.array("A");
  require_dtype(a.dtype, Dtypes::inexact);
  require(!is_16_bit_float(a.dtype), "dtype", "it takes no {}", name(a.dtype));
  require(a.rank() > 1 && (method != Method::eigh || a.shape.back() == a.shape.end()[-2]),
          "matrix.square", "{} holds no matrices that it takes", a.type());
  specify_only_if_finite(a);
  const Shape batch(a.shape.begin(), a.shape.end() - 2), each(a.shape.end() - 2, a.shape.end());
  if (std::ranges::max(each) > 64) throw NotModelled("a matrix of over 64 rows or columns");
  const auto problem_at = [&](std::size_t place) {
    // An empty batch gets a matrix of zeros, for the shapes of its factors.
    auto next = place * element_count(each);
    const Array matrix = tabulate(a, each, [&](const Index&) {
      return a.elements.empty() ? a.constant(0) : a.elements[next++];
    });
    return Problem{method, method == Method::eigh ? mirrored_triangle(call, matrix) : matrix,
                   method == Method::qr ? call.choice("mode") == "complete" && each[0] > each[1]
                                        : method == Method::svd && call.flag("full_matrices")};
  };
  std::vector<Array> results;
  std::vector<std::vector<Number>> claims;
  for (const Shape& shape : problem_at(0).result_shapes()) {
    const Literal* claimed = call.claimed(results.size());
    Array& y = results.emplace_back(
        Array{a.tape, shape.size() == 1 ? part_dtype(a.dtype) : a.dtype, batch});
    y.shape.insert(y.shape.end(), shape.begin(), shape.end());
    if (claimed != nullptr && claimed->shape == y.shape) claims.push_back(claimed->values());
  }
  if (std::ranges::all_of(results, [](const Array& y) { return element_count(y.shape) == 0; }))
    return results;
  specify_only_with_elements(a);
  if (claims.size() < results.size()) claims.clear();
  for (std::int64_t place = 0; place < element_count(batch); ++place) {
    const std::vector<Array> parts = factors_of_one(problem_at(place), claims, place);
    for (std::size_t i = 0; i < parts.size(); ++i)
      std::ranges::copy(parts[i].elements, std::back_inserter(results[i].elements));
  }
  return results;
}

}  // namespace

std::vector<Definition> factorisation_operators() {
  return {{"qr", factorise<Method::qr>},
          {"eigh", factorise<Method::eigh>},
          {"svd", factorise<Method::svd>}};
}

}  // namespace assay::reference
