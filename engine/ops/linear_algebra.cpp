#include "assay/engine/ops/linear_algebra.hpp"

#include "assay/engine/autograd/node.hpp"
#include "assay/engine/kernels/factorisations.hpp"
#include "assay/engine/ops/binary.hpp"
#include "assay/engine/ops/casts.hpp"
#include "assay/engine/ops/creation.hpp"
#include "assay/engine/ops/indexing.hpp"
#include "assay/engine/ops/logic.hpp"
#include "assay/engine/ops/matrices.hpp"
#include "assay/engine/ops/products.hpp"
#include "assay/engine/ops/reductions.hpp"
#include "assay/engine/ops/shape.hpp"
#include "assay/engine/ops/unary.hpp"
#include "assay/engine/tensor/geometry.hpp"

namespace assay::engine {
namespace {

constexpr std::int64_t most_rows_for_cofactors = 8;

Tensor flipped(const Tensor& x) { return transpose(x, -2, -1); }
Tensor identity_like(const Tensor& a) { return eye(a.shape().back(), {}, a.dtype()); }

/// The first operand, in f64 or c128.
Tensor square_matrices(const Call& call) {
  const Tensor& a = call.operands.front().tensor();
  call.require_defined(is_inexact(a.dtype()) && !is_16_bit_float(part_dtype(a.dtype())), a.dtype());
  call.require(a.rank() > 1 && a.shape().back() == a.shape().end()[-2], "it takes square matrices");
  call.require(call.operands.back().dtype() == a.dtype(), "the dtypes differ");
  return widest(a);
}

Structure mirrored(Structure structure) {
  if (structure == Structure::general) return structure;
  return structure == Structure::lower ? Structure::upper : Structure::lower;
}

/// A⁻¹·B. dX = A⁻¹·(dB - dA·X), so G pulls back to H = A⁻ᴴ·G for B, and to -H·Xᴴ for A.
Tensor left_quotient(const Tensor& a, const Tensor& b, Structure structure,
                     std::string_view name = "solve") {
  const Call call{name, {a, b}};
  call.require(b.rank() > 1 && b.shape().end()[-2] == a.shape().back(), "the sizes differ");
  const auto batched = [batch = broadcast_shapes(call, batch_of(a), batch_of(b))](const Tensor& x) {
    Shape shape = batch;
    shape.insert(shape.end(), x.shape().end() - 2, x.shape().end());
    return broadcast_view(x, shape);
  };
  const Rule rule{
      .reverse =
          [structure](const Saved& s, std::size_t input, const Tensor& g) {
            const Tensor h = left_quotient(adjoint(s.inputs[0]), g, mirrored(structure));
            return input == 1 ? h : -matmul(h, adjoint(s.output));
          },
      .forward =
          [structure](const Saved& s, std::size_t input, const Tensor& t) {
            return left_quotient(s.inputs[0], input == 1 ? t : -matmul(t, s.output), structure);
          }};
  return record(solutions(call, batched(a), batched(b), structure), {a, b}, rule);
}

Tensor quotient(const Call& call, const Tensor& a, const Tensor& b, Structure structure,
                bool left) {
  call.require(b.rank() > 1, "the right side is no matrix");
  if (left) return left_quotient(a, widest(b), structure, call.name);
  return flipped(left_quotient(flipped(a), flipped(widest(b)), mirrored(structure), call.name));
}

/// The derivatives of det(A) with respect to each element.
Tensor cofactors(const Tensor& a) {
  const std::int64_t n = a.shape().back();
  if (n <= 1) return ones_like(a);
  if (n > most_rows_for_cofactors) return unsqueeze(unsqueeze(det(a), -1), -1) * flipped(inv(a));
  const Tensor places = arange(n);
  const Tensor others = flatten(arange(n - 1) + ge(arange(n - 1), unsqueeze(places, 1)));
  Shape shape = batch_of(a);
  shape.insert(shape.end(), {n, n - 1, n, n - 1});
  const Tensor minors =
      transpose(reshape(index_select(index_select(a, -2, others), -1, others), shape), -3, -2);
  return det(minors) * (1 - 2 * ((places + unsqueeze(places, 1)) % 2));
}

Tensor hermitian_part(const Tensor& x) { return (x + adjoint(x)) * 0.5; }
Tensor lower_half(const Tensor& x) { return tril(x) * (1 - identity_like(x) * 0.5); }

/// T⁻¹·X·T⁻ᴴ
Tensor sandwiched(const Tensor& triangle, const Tensor& x, Structure structure) {
  return adjoint(
      left_quotient(triangle, adjoint(left_quotient(triangle, x, structure)), structure));
}

/// dL = L·Φ(L⁻¹·dA·L⁻ᴴ), where Φ keeps the lower triangle and half the diagonal.
Rule cholesky_rule() {
  return {.reverse =
              [](const Saved& s, std::size_t, const Tensor& g) {
                const Tensor upper = adjoint(s.output);
                return sandwiched(upper, hermitian_part(lower_half(matmul(upper, tril(g)))),
                                  Structure::upper);
              },
          .forward =
              [](const Saved& s, std::size_t, const Tensor& t) {
                return matmul(s.output, lower_half(sandwiched(s.output, hermitian_part(t),
                                                              Structure::lower)));
              }};
}

}  // namespace

Tensor det(const Tensor& a) {
  const Tensor wide = square_matrices({"det", {a}});
  const Rule rule{
      .reverse =
          [](const Saved& s, std::size_t, const Tensor& g) {
            return unsqueeze(unsqueeze(g, -1), -1) * conj(cofactors(s.inputs[0]));
          },
      .forward = [](const Saved& s, std::size_t,
                    const Tensor& t) { return sum(t * cofactors(s.inputs[0]), {-2, -1}); }};
  return to(record(reshape(determinants(wide), batch_of(a)), {wide}, rule), a.dtype());
}

Tensor inv(const Tensor& a) {
  const Tensor wide = square_matrices({"inv", {a}});
  return to(left_quotient(wide, identity_like(wide), Structure::general, "inv"), a.dtype());
}

Tensor solve(const Tensor& a, const Tensor& b, bool left) {
  const Call call{"solve", {a, b}};
  const Tensor wide = square_matrices(call);
  const bool is_vector =
      b.rank() == 1 || b.shape() == Shape(a.shape().begin(), a.shape().end() - 1);
  call.require(left || !is_vector, "a vector must be on the right of the matrix");
  const Tensor x = quotient(call, wide, is_vector ? unsqueeze(b, -1) : b, Structure::general, left);
  return to(is_vector ? select(x, -1, 0) : x, a.dtype());
}

Tensor solve_triangular(const Tensor& a, const Tensor& b, bool upper, bool left,
                        bool unitriangular) {
  const Call call{"solve_triangular", {a, b}};
  const Tensor wide = square_matrices(call);
  const std::int64_t skipped = unitriangular ? 1 : 0;
  Tensor triangle = upper ? triu(wide, skipped) : tril(wide, -skipped);
  if (unitriangular) triangle += identity_like(wide);
  return to(quotient(call, triangle, b, upper ? Structure::upper : Structure::lower, left),
            a.dtype());
}

Tensor cholesky(const Tensor& a, bool upper) {
  const Call call{"cholesky", {a}};
  const Tensor wide = upper ? adjoint(square_matrices(call)) : square_matrices(call);
  const Tensor lower = tril(record(cholesky_factors(call, wide), {wide}, cholesky_rule()));
  return to(upper ? adjoint(lower) : lower, a.dtype());
}

}  // namespace assay::engine
