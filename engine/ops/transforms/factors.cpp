// A node has one output, so each factorisation records its factors side by side.

#include "assay/engine/autograd/node.hpp"
#include "assay/engine/kernels/factorisations.hpp"
#include "assay/engine/ops/binary.hpp"
#include "assay/engine/ops/creation.hpp"
#include "assay/engine/ops/linear_algebra.hpp"
#include "assay/engine/ops/logic.hpp"
#include "assay/engine/ops/matrices.hpp"
#include "assay/engine/ops/products.hpp"
#include "assay/engine/ops/ternary.hpp"
#include "assay/engine/ops/transforms.hpp"
#include "assay/engine/ops/unary.hpp"

namespace assay::engine {
namespace {

std::int64_t rows_of(const Tensor& x) { return x.shape().end()[-2]; }
std::int64_t columns_of(const Tensor& x) { return x.shape().back(); }
Tensor unit_like(const Tensor& x) { return eye(columns_of(x), {}, x.dtype()); }
Tensor diagonal_row(const Tensor& x) { return unsqueeze(diagonal(x, 0, -2, -1), -2); }

/// Matrices of equal width, one under another.
std::vector<Tensor> unstacked(const Tensor& x, const Shape& heights) {
  return split_with_sizes(x, heights, -2);
}

/// x[i, j] / (row[j] - row[i]), and 0 on the diagonal.
Tensor over_gaps(const Tensor& x, const Tensor& row) {
  const Tensor is_diagonal = eye(columns_of(row), {}, DType::boolean);
  return where(is_diagonal, 0, x / where(is_diagonal, 1, row - transpose(row, -2, -1)));
}

Tensor wide_matrices(const Call& call) {
  const Tensor& a = call.operands.front().tensor();
  call.require_defined(is_inexact(a.dtype()) && !is_16_bit_float(part_dtype(a.dtype())), a.dtype());
  call.require(a.rank() > 1, "it takes matrices");
  return widest(a);
}

/// Of [Q; R]. With X = dA·R⁻¹, and T the upper half of QᴴX + XᴴQ: dR = T·R, and dQ = X - Q·T.
Rule qr_rule(std::int64_t m, std::int64_t n) {
  const auto upper_half = [](const Tensor& x) { return triu(x) * (1 - 0.5 * unit_like(x)); };
  return {.reverse =
              [=](const Saved& s, std::size_t, const Tensor& g) {
                const std::vector<Tensor> f = unstacked(s.output, {m, n}),
                                          gs = unstacked(g, {m, n});
                const Tensor t =
                    upper_half(matmul(gs[1], adjoint(f[1])) - matmul(adjoint(f[0]), gs[0]));
                return solve_triangular(adjoint(f[1]), gs[0] + matmul(f[0], t + adjoint(t)), false,
                                        false);
              },
          .forward =
              [=](const Saved& s, std::size_t, const Tensor& tangent) {
                const std::vector<Tensor> f = unstacked(s.output, {m, n});
                const Tensor x = solve_triangular(f[1], tangent, true, false),
                             p = matmul(adjoint(f[0]), x);
                const Tensor t = upper_half(p + adjoint(p));
                return cat({x - matmul(f[0], t), matmul(t, f[1])}, -2);
              }};
}

/// Of [V; λ]. With P = Vᴴ·dA·V: dλ is its diagonal, and dV = V·(P over the gaps).
Rule eigh_rule(std::int64_t n) {
  return {.reverse =
              [=](const Saved& s, std::size_t, const Tensor& g) {
                const std::vector<Tensor> f = unstacked(s.output, {n, 1}),
                                          gs = unstacked(g, {n, 1});
                const Tensor p = matmul(adjoint(f[0]), gs[0]);
                const Tensor inner =
                    over_gaps(0.5 * (p - adjoint(p)), f[1]) + unit_like(p) * real(gs[1]);
                return matmul(matmul(f[0], inner), adjoint(f[0]));
              },
          .forward =
              [=](const Saved& s, std::size_t, const Tensor& t) {
                const std::vector<Tensor> f = unstacked(s.output, {n, 1});
                const Tensor p = matmul(matmul(adjoint(f[0]), 0.5 * (t + adjoint(t))), f[0]);
                return cat({matmul(f[0], over_gaps(p, f[1])), diagonal_row(p)}, -2);
              }};
}

/// Of [U; V; σ], for m ≥ n. With P = Uᴴ·dA·V, and E the inverse gaps of σ²: dσ is the diagonal of
/// P, dV = V·(E∘(σP + Pᴴσ)), and dU = U·(E∘(Pσ + σPᴴ)) + (dA·V - U·P)/σ.
Rule svd_rule(std::int64_t m, std::int64_t n) {
  const auto with_adjoint = [](const Tensor& x, double sign) { return x + sign * adjoint(x); };
  return {.reverse =
              [=](const Saved& s, std::size_t, const Tensor& g) {
                const std::vector<Tensor> f = unstacked(s.output, {m, n, 1}),
                                          gs = unstacked(g, {m, n, 1});
                const Tensor j = matmul(adjoint(f[0]), gs[0]);
                const Tensor inner =
                    over_gaps(with_adjoint(j, -1) * f[2] +
                                  adjoint(f[2]) * with_adjoint(matmul(adjoint(f[1]), gs[1]), -1),
                              square(f[2])) +
                    unit_like(j) * real(gs[2]);
                const Tensor within = matmul(f[0], inner);
                return matmul(m == n ? within : within + (gs[0] - matmul(f[0], j)) / f[2],
                              adjoint(f[1]));
              },
          .forward =
              [=](const Saved& s, std::size_t, const Tensor& t) {
                const std::vector<Tensor> f = unstacked(s.output, {m, n, 1});
                const Tensor squares = square(f[2]), moved = matmul(t, f[1]),
                             p = matmul(adjoint(f[0]), moved);
                const Tensor within = matmul(f[0], over_gaps(with_adjoint(p * f[2], 1), squares));
                return cat({m == n ? within : within + (moved - matmul(f[0], p)) / f[2],
                            matmul(f[1], over_gaps(with_adjoint(adjoint(f[2]) * p, 1), squares)),
                            real(diagonal_row(p))},
                           -2);
              }};
}

}  // namespace

std::vector<Tensor> qr(const Tensor& a, Completion mode) {
  const Tensor wide = wide_matrices({"qr", {a}});
  const std::int64_t m = rows_of(a), n = columns_of(a), k = std::min(m, n);
  const Tensor leading = narrow(wide, -1, 0, k);
  const std::vector<Tensor> full =
      split_with_sizes(householder_factors(leading.detached()), {k, m - k, k}, -1);
  std::vector<Tensor> f = unstacked(
      record(cat({full[0], narrow(full[2], -2, 0, k)}, -2), {leading}, qr_rule(m, k)), {m, k});
  f[1] = cat({triu(f[1]), matmul(adjoint(f[0]), narrow(wide, -1, k, n - k))}, -1);
  if (mode == Completion::complete) f = {cat({f[0], full[1]}, -1), pad(f[1], {0, 0, 0, m - k})};
  return {to(f[0], a.dtype()), to(f[1], a.dtype())};
}

std::vector<Tensor> eigh(const Tensor& a, Triangle read) {
  const Call call{"eigh", {a}};
  const Tensor wide = wide_matrices(call);
  const std::int64_t n = columns_of(a);
  call.require(rows_of(a) == n, "it takes square matrices");
  const Tensor lower = read == Triangle::lower ? wide.detached() : adjoint(wide.detached());
  const std::vector<Tensor> parts =
      split_with_sizes(eigen_factors(tril(lower, -1) + unit_like(lower) * real(lower)), {n, 1}, -1);
  const std::vector<Tensor> f =
      unstacked(record(cat({parts[0], adjoint(parts[1])}, -2), {wide}, eigh_rule(n)), {n, 1});
  return {to(real(select(f[1], -2, 0)), part_dtype(a.dtype())), to(f[0], a.dtype())};
}

std::vector<Tensor> svd(const Tensor& a, bool full_matrices) {
  const Tensor wide = wide_matrices({"svd", {a}});
  const std::int64_t m = rows_of(a), n = columns_of(a);
  if (m < n) {
    const std::vector<Tensor> mirrored = svd(adjoint(a), full_matrices);
    return {adjoint(mirrored[2]), mirrored[1], adjoint(mirrored[0])};
  }
  const std::vector<Tensor> tall =
      split_with_sizes(householder_factors(wide.detached()), {n, m - n, n}, -1);
  const std::vector<Tensor> parts =
      split_with_sizes(singular_factors(narrow(tall[2], -2, 0, n)), {n, n, 1}, -1);
  const std::vector<Tensor> f =
      unstacked(record(cat({matmul(tall[0], parts[0]), parts[1], adjoint(parts[2])}, -2), {wide},
                       svd_rule(m, n)),
                {m, n, 1});
  return {to(full_matrices ? cat({f[0], tall[1]}, -1) : f[0], a.dtype()),
          to(real(select(f[2], -2, 0)), part_dtype(a.dtype())), to(adjoint(f[1]), a.dtype())};
}

}  // namespace assay::engine
