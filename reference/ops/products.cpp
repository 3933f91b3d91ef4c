#include "assay/reference/allowances/hooks.hpp"
#include "assay/reference/array/axes.hpp"
#include "assay/reference/array/broadcast.hpp"
#include "assay/reference/array/views.hpp"
#include "assay/reference/ops/elementwise.hpp"
#include "assay/reference/ops/families.hpp"
#include "assay/reference/scalar/arithmetic.hpp"
#include "assay/reference/scalar/choices.hpp"
#include "assay/reference/scalar/selection.hpp"

namespace assay::reference {
namespace {

Shape batch_of(const Array& matrices) { return {matrices.shape.begin(), matrices.shape.end() - 2}; }

Shape with_matrix(Shape batch, std::int64_t rows, std::int64_t columns) {
  batch.insert(batch.end(), {rows, columns});
  return batch;
}

/// Adds up the products that meet at one index of the result.
using Gather = std::function<Scalar(const Index&, Line products)>;

/// c[..., i, j] = Σₖ a[..., i, k] · b[..., k, j]
Array matrix_product(const Array& left, const Array& right, const Gather& gather) {
  const std::int64_t rows = left.shape.end()[-2], inner = left.shape.back(),
                     columns = right.shape.back();
  const Shape batch = broadcast_shape(batch_of(left), batch_of(right));
  const Array a = broadcast_to(left, with_matrix(batch, rows, inner));
  const Array b = broadcast_to(right, with_matrix(batch, inner, columns));
  return tabulate(a, with_matrix(batch, rows, columns), [&](const Index& at) {
    Index in_a = at, in_b = at;
    std::vector<Scalar> terms;
    for (std::int64_t k = 0; k < inner; ++k) {
      in_a.end()[-1] = in_b.end()[-2] = k;
      terms.push_back(a(in_a) * b(in_b));
    }
    return gather(at, std::move(terms));
  });
}

/// A vector is a row on the left and a column on the right, and that axis is dropped again.
Array product_of(const Array& left, const Array& right) {
  const std::string types = left.type() + " and " + right.type();
  require(left.rank() > 0 && right.rank() > 0, "matmul.rank", "{} must each have an axis", types);
  require_same_dtype(left, right);
  require_dtype(left.dtype, Dtypes::numeric);
  Array a = left, b = right;
  if (left.rank() == 1) a.shape.insert(a.shape.begin(), 1);
  if (right.rank() == 1) b.shape.push_back(1);
  require(a.shape.back() == b.shape.end()[-2], "matmul.inner", "the inner sizes of {} differ",
          types);
  Array c =
      matrix_product(a, b, [&](const Index&, const Line& products) { return total(a, products); });
  if (left.rank() == 1) c.shape.erase(c.shape.end() - 2);
  if (right.rank() == 1) c.shape.pop_back();
  return c;
}

void require_ranks(const Array& a, std::int64_t rank_a, const Array& b, std::int64_t rank_b) {
  require(a.rank() == rank_a && b.rank() == rank_b, "product.rank",
          "{} and {} must have ranks {} and {}", a.type(), b.type(), rank_a, rank_b);
}

Array dot(const Call& call) {
  const Array a = call.input(), b = call.array("tensor");
  require_ranks(a, 1, b, 1);
  return product_of(a, b);
}

Array bmm(const Call& call) {
  const Array a = call.input(), b = call.array("mat2");
  require_ranks(a, 3, b, 3);
  require(a.shape[0] == b.shape[0], "matmul.inner", "the batches of {} and {} differ", a.type(),
          b.type());
  return product_of(a, b);
}

Array outer(const Call& call) {
  const Array a = call.input(), b = call.array("vec2");
  require_ranks(a, 1, b, 1);
  const DType dtype = joint_dtype(call.tape, a.dtype, b.dtype);
  require_dtype(dtype, Dtypes::any);
  return combine({unsqueezed(a, 1), b}, dtype, [](Scalar x, Scalar y) { return x * y; });
}

/// β·c + α·Σ a·b, as one sum. With β = 0, c is not read. With α = 0, BLAS does not read a and b.
Formula scaled_product(const char* left, std::int64_t left_rank, const char* right,
                       std::int64_t right_rank) {
  return [=](const Call& call) {
    const Array input = call.input(), a = call.array(left), given = call.array(right);
    require_ranks(a, left_rank, given, right_rank);
    const Array b = right_rank == 1 ? unsqueezed(given, 1) : given;
    require(a.shape.back() == b.shape.end()[-2] && batch_of(a) == batch_of(b), "matmul.inner",
            "the sizes of {} and {} differ", a.type(), given.type());
    require_same_dtype(a, b);
    require_same_dtype(a, input);
    require_dtype(a.dtype, Dtypes::numeric);
    Shape shape = a.shape;
    shape.back() = b.shape.back();
    if (right_rank == 1) shape.pop_back();
    Array c = broadcast_to(input, shape);
    if (right_rank == 1) c = unsqueezed(c, 1);
    const Scalar beta = coefficient(call, "beta", a.dtype),
                 alpha = coefficient(call, "alpha", a.dtype);
    const bool reads_c = !(beta.ball().is_zero() && beta.ball().is_exact());
    Array y = matrix_product(a, b, [&](const Index& at, const Line& products) {
      const Scalar added = reads_c ? beta * c(at) : a.constant(0);
      // A library may skip a product that is empty or scaled by 0, or meet 0 · inf in it.
      if (products.empty() && !alpha.ball().is_finite())
        return one_of({added, not_finite(a.dtype, {&alpha, 1})});
      if (alpha.ball().is_zero() && std::ranges::any_of(products, is_special))
        return one_of({added, not_finite(a.dtype, products)});
      Line terms;
      for (const Scalar product : products) {
        const bool may_be_unread = alpha.ball().is_zero() && !product.ball().is_finite();
        terms.push_back(may_be_unread ? unknown(a.dtype, {&product, 1}) : alpha * product);
      }
      terms.push_back(added);
      const auto scaled_last = [&] { return alpha * total(a, products) + added; };
      Scalar all = alpha.ball().is_finite() ? allow::on_the_way(total(a, terms), scaled_last)
                                            : allow::nan_too(scaled_last());
      // BLAS scales either factor first.
      for (const bool is_left : {true, false}) {
        const auto scaled_first = [&] {
          Index in_a = at, in_b = at;
          Line scaled{added};
          for (std::int64_t k = 0; k < a.shape.back(); ++k) {
            in_a.end()[-1] = in_b.end()[-2] = k;
            scaled.push_back(is_left ? (alpha * a(in_a)) * b(in_b) : a(in_a) * (alpha * b(in_b)));
          }
          return total(a, scaled);
        };
        if (alpha.ball().is_finite() && !alpha.ball().is_zero())
          all = allow::or_underflowed(allow::or_overflowed(all, scaled_first), scaled_first);
      }
      return reads_c ? all : select_over(all, c(at));
    });
    y.shape = shape;
    return y;
  };
}

Array trace(const Call& call) {
  require(call.input().rank() == 2, "product.rank", "{} is no matrix", call.input().type());
  require_dtype(call.input().dtype, Dtypes::numeric);
  const Array x = cast(call.input(), total_dtype(call.input().dtype));
  Line terms;
  for (std::int64_t i = 0; i < std::min(x.shape[0], x.shape[1]); ++i) terms.push_back(x({i, i}));
  return {x.tape, x.dtype, {}, {total(x, terms)}};
}

}  // namespace

std::vector<Definition> product_operators() {
  return {
      {"matmul", [](const Call& call) { return product_of(call.input(), call.array("other")); }},
      {"dot", dot},
      {"bmm", bmm},
      {"outer", outer},
      {"addmm", scaled_product("mat1", 2, "mat2", 2)},
      {"addmv", scaled_product("mat", 2, "vec", 1)},
      {"baddbmm", scaled_product("batch1", 3, "batch2", 3)},
      {"trace", trace}};
}

}  // namespace assay::reference
