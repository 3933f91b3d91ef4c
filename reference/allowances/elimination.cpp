#include "assay/reference/allowances/elimination.hpp"

#include <algorithm>
#include <complex>
#include <numeric>

#include "assay/reference/allowances/hooks.hpp"
#include "assay/reference/array/axes.hpp"
#include "assay/reference/array/matrices.hpp"
#include "assay/reference/scalar/arithmetic.hpp"

namespace assay::reference::allow {
namespace {

using Sizes = std::vector<std::vector<Width>>;

/// n·u, and three times that where a product is complex.
Width rounding_of_a_row(const Array& a) {
  return static_cast<Width>(a.shape[0] * (is_complex(a.dtype) ? 3 : 1)) *
         a.tape->worked(a.dtype).unit_roundoff;
}

/// |L|·|U|, with the rows in the order of `a`. Where a library could choose another pivot, any row
/// may be added to any other, and |L| ≤ 1 leaves the column sums of |U|.
Sizes factor_products(const Array& a) {
  const std::int64_t n = a.shape[0];
  std::vector<std::vector<std::complex<Width>>> rows(n);
  for_each_index(a.shape, [&](const Index& at) {
    rows[at[0]].emplace_back(a(at).centre(), a(at).ball().im.approximate());
  });
  Sizes products(n, std::vector<Width>(n));
  std::vector<Width> column_sums(n);
  Index left(n);
  std::iota(left.begin(), left.end(), 0);
  // LAPACK compares |re| + |im|, which is up to √2 times the modulus.
  const Width close = is_complex(a.dtype) ? 0.7 : 0.99;
  bool has_choice = false;
  for (std::int64_t k = 0; k < n; ++k) {
    const auto size = [&](std::int64_t i) { return std::abs(rows[i][k]); };
    const std::int64_t pivot = std::ranges::max(left, {}, size);
    std::erase(left, pivot);
    for (std::int64_t j = k; j < n; ++j) {
      products[pivot][j] += std::abs(rows[pivot][j]);
      column_sums[j] += std::abs(rows[pivot][j]);
    }
    for (const std::int64_t i : left) {
      has_choice |= size(i) >= close * size(pivot);
      const std::complex<Width> factor = size(i) == 0 ? 0 : rows[i][k] / rows[pivot][k];
      for (std::int64_t j = k; j < n; ++j) {
        products[i][j] += std::abs(factor * rows[pivot][j]);
        rows[i][j] -= factor * rows[pivot][j];
      }
    }
  }
  // A multiplier that cancels to 0 is computed as a rounding error.
  const Width share = has_choice ? 1 : rounding_of_a_row(a);
  for_each_index(a.shape, [&](const Index& at) {
    products[at[0]][at[1]] = std::max(products[at[0]][at[1]], share * column_sums[at[1]]);
  });
  return products;
}

Width largest_of(const Array& x) {
  Width largest = 0;
  for (const Scalar each : x.elements) largest = std::max(largest, each.ball().magnitude());
  return largest;
}

/// `y`, with an error of `first` in each of its partials with respect to `a`, and of `second` in
/// each second partial. The blur is zero itself. A product of two balls around 0 has 4 times both
/// radii.
Array with_blurred_partials(const Array& y, const Array& a, Width first, Width second) {
  const auto around_zero = [&](Width radius) {
    return error(Allowance::partials_by_inverse, a.constant(0), radius);
  };
  const Scalar blur =
      total(a, map(a, [&](Scalar x) { return around_zero(0.25) * change_in(x); }).elements);
  const Scalar square = blur * blur;
  return map(y, [&](Scalar each) {
    return sum(std::array{each, around_zero(first) * blur, around_zero(second) * square});
  });
}

}  // namespace

Array eliminating(const Array& a, bool is_triangular) {
  const Sizes direct = is_triangular ? Sizes{} : factor_products(a);
  const Sizes mirrored = is_triangular ? Sizes{} : factor_products(transposed(a));
  return tabulate(a, a.shape, [&](const Index& at) {
    const Width reach = is_triangular ? a(at).ball().magnitude()
                                      : std::max(direct[at[0]][at[1]], mirrored[at[1]][at[0]]);
    return error(Allowance::elimination, a(at), rounding_of_a_row(a) * reach);
  });
}

Array substituting(const Array& x, const Array& a) {
  Array y = x;
  for (std::int64_t column = 0; column < x.shape[1]; ++column) {
    // Zero, unless a product overflows.
    const Scalar nothing = on_the_way(x.constant(0), [&] {
      Line products;
      for_each_index(a.shape,
                     [&](const Index& at) { products.push_back(a(at) * x({at[1], column})); });
      return 0.0 * total(a, products);
    });
    for (std::int64_t row = 0; row < x.shape[0] && nothing.node().overflow != Overflow::none; ++row)
      y({row, column}) = x({row, column}) + nothing;
  }
  return y;
}

/// Libraries' partials are y·W, and their second partials differences of terms y·W·W.
Array partials_by_inverse(const Array& y, const Array& a) {
  const Ball& value = y.elements.front().ball();
  if (!a.tape->assumptions().differentiates || value.is_zero() || value.may_be_zero()) return y;
  const Width w = largest_of(true_inverse(a, false));
  const Width first = rounding_of_a_row(a) * largest_of(y) * w;
  return with_blurred_partials(y, a, first, first * w);
}

/// Solving with L errs by n·u·sqrt(aᵢᵢ·aⱼⱼ) in every element, zeros included.
Array solving_with_the_factor(const Array& a) {
  return tabulate(a, a.shape, [&](const Index& at) {
    const Width scale =
        std::sqrt(a({at[0], at[0]}).ball().magnitude() * a({at[1], at[1]}).ball().magnitude());
    return error(Allowance::partials_by_inverse, a(at), rounding_of_a_row(a) * scale);
  });
}

/// Libraries' partials are sums of terms L·W·W, with W = L⁻¹, and each order adds W·W.
Array partials_by_inverse_factor(const Array& l, const Array& a) {
  const Width w = largest_of(true_inverse(l, true));
  const Width first = rounding_of_a_row(a) * largest_of(l) * w * w;
  return with_blurred_partials(l, a, first, first * w * w);
}

}  // namespace assay::reference::allow
