#include "assay/reference/array/axes.hpp"
#include "assay/reference/array/broadcast.hpp"
#include "assay/reference/array/promotion.hpp"
#include "assay/reference/ops/families.hpp"
#include "assay/reference/scalar/arithmetic.hpp"

namespace assay::reference {
namespace {

Shape batch_of(const Array& matrices) { return {matrices.shape.begin(), matrices.shape.end() - 2}; }

Shape with_matrix(Shape batch, std::int64_t rows, std::int64_t columns) {
  batch.insert(batch.end(), {rows, columns});
  return batch;
}

/// c[..., i, j] = Σₖ a[..., i, k] · b[..., k, j]
Array matrix_product(const Array& left, const Array& right) {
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
    return total(a, terms);
  });
}

/// A vector is a row on the left and a column on the right, and that axis is dropped again.
Array matmul(const Call& call) {
  const Array left = call.input(), right = call.array("other");
  const std::string types = left.type() + " and " + right.type();
  require(left.rank() > 0 && right.rank() > 0, "matmul.rank", "{} must each have an axis", types);
  require(left.dtype == right.dtype, "matmul.dtype", "{} must have one dtype", types);
  require_dtype(left.dtype, Dtypes::numeric);
  Array a = left, b = right;
  if (left.rank() == 1) a.shape.insert(a.shape.begin(), 1);
  if (right.rank() == 1) b.shape.push_back(1);
  require(a.shape.back() == b.shape.end()[-2], "matmul.inner", "the inner sizes of {} differ",
          types);
  Array c = matrix_product(a, b);
  if (left.rank() == 1) c.shape.erase(c.shape.end() - 2);
  if (right.rank() == 1) c.shape.pop_back();
  return c;
}

}  // namespace

std::vector<Definition> product_operators() { return {{"matmul", matmul}}; }

}  // namespace assay::reference
