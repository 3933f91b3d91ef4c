#include "assay/engine/ops/scans/recurrence.hpp"

#include "assay/engine/kernels/scan.hpp"
#include "assay/engine/ops/binary.hpp"
#include "assay/engine/ops/casts.hpp"
#include "assay/engine/ops/creation.hpp"
#include "assay/engine/ops/shape.hpp"

namespace assay::engine {
namespace {

/// λᵢ = gᵢ + conj(aᵢ₊₁)·λᵢ₊₁
Tensor adjoint_recurrence(const Tensor& a, const Tensor& g) {
  return flip(recurrence(shifted(flip(conj(a), {-1}), 0), flip(g, {-1})), {-1});
}

Differential recurrence_differential(const Saved& s, std::size_t input) {
  return {s.inputs[0], input == 0 ? shifted(s.output, 0) : ones_like(s.output)};
}

}  // namespace

Tensor shifted(const Tensor& rows, double first) {
  Shape column = rows.shape();
  column.back() = 1;
  return cat({full(column, first, rows.dtype()), narrow(rows, -1, 0, rows.shape().back() - 1)}, -1);
}

Tensor recurrence(const Tensor& a, const Tensor& b) {
  return record(linear_recurrence(a, b), {a, b}, scan_rule(recurrence_differential));
}

Rule scan_rule(Differential (*differential)(const Saved&, std::size_t input)) {
  return {.reverse =
              [differential](const Saved& s, std::size_t input, const Tensor& g) {
                const auto [carry, gain] = differential(s, input);
                return conj(gain) * adjoint_recurrence(carry, g);
              },
          .forward =
              [differential](const Saved& s, std::size_t input, const Tensor& t) {
                const auto [carry, gain] = differential(s, input);
                return recurrence(carry, gain * t);
              }};
}

}  // namespace assay::engine
