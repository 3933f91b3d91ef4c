// Running sums and products.

#include <limits>

#include "assay/engine/kernels/scan.hpp"
#include "assay/engine/ops/arguments.hpp"
#include "assay/engine/ops/binary.hpp"
#include "assay/engine/ops/casts.hpp"
#include "assay/engine/ops/logic.hpp"
#include "assay/engine/ops/reductions/axes.hpp"
#include "assay/engine/ops/scans.hpp"
#include "assay/engine/ops/scans/along.hpp"
#include "assay/engine/ops/scans/recurrence.hpp"
#include "assay/engine/ops/shape.hpp"
#include "assay/engine/ops/ternary.hpp"
#include "assay/engine/ops/unary.hpp"

namespace assay::engine {
namespace {

Tensor row_sums(const Tensor& rows) {
  const auto from_the_end = [](const Tensor& g) { return flip(row_sums(flip(g, {-1})), {-1}); };
  return record(running_sums(rows), {rows}, linear_rule(row_sums, from_the_end));
}

/// yᵢ = xᵢ·yᵢ₋₁
Differential product_differential(const Saved& s, std::size_t) {
  return {s.inputs[0], shifted(s.output, 1)};
}

Tensor row_products(const Tensor& rows) {
  return record(running_products(rows), {rows}, scan_rule(product_differential));
}

/// exp(yᵢ) = exp(yᵢ₋₁) + exp(xᵢ). While the total is -∞, both weights are 0.
Differential log_sum_differential(const Saved& s, std::size_t) {
  constexpr double nothing = -std::numeric_limits<double>::infinity();
  const Tensor total = where(eq(real(s.output), nothing), 0, s.output);
  return {exp(shifted(s.output, nothing) - total), exp(s.inputs[0] - total)};
}

Tensor row_log_sums(const Tensor& rows) {
  return record(running_log_sums(rows), {rows}, scan_rule(log_sum_differential));
}

/// Casts to `result`, scans in 64 bits, and rounds each element once.
Tensor scanned(const Call& call, std::int64_t dim, DType result, Tensor (*scan)(const Tensor&)) {
  Tensor x = to(call.operands[0].tensor(), result);
  require_arithmetic(call, result);
  const Along along(call, x, dim);
  if (x.size() == 0) return x;
  return to(along.restored(scan(along.rows(is_inexact(result) ? widest(x) : x))), result);
}

}  // namespace

Tensor cumsum(const Tensor& x, std::int64_t dim, std::optional<DType> dtype) {
  return scanned({"cumsum", {x}}, dim, accumulated_dtype(x, dtype), row_sums);
}

Tensor cumprod(const Tensor& x, std::int64_t dim, std::optional<DType> dtype) {
  return scanned({"cumprod", {x}}, dim, accumulated_dtype(x, dtype), row_products);
}

Tensor logcumsumexp(const Tensor& x, std::int64_t dim) {
  const Call call{"logcumsumexp", {x}};
  call.require_defined(is_inexact(x.dtype()), x.dtype());
  return scanned(call, dim, x.dtype(), row_log_sums);
}

}  // namespace assay::engine
