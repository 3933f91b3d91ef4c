// Distribution functions, and the inverse of the logistic one.

#include <numbers>

#include "assay/engine/kernels/logarithms.hpp"
#include "assay/engine/ops/binary.hpp"
#include "assay/engine/ops/casts.hpp"
#include "assay/engine/ops/elementwise.hpp"
#include "assay/engine/ops/logic.hpp"
#include "assay/engine/ops/ternary.hpp"
#include "assay/engine/ops/unary.hpp"

namespace assay::engine {
namespace {

Tensor erf_slope(const Tensor& x) { return exp(-square(x)) * (2 * std::numbers::inv_sqrtpi); }

/// exp(-|x|) cannot overflow.
constexpr auto logistic = [](auto x) {
  const auto small = lanes::exp(-std::abs(x));
  return (x < 0 ? small : 1) / (1 + small);
};

Extended complex_logistic(Extended z) {
  const Extended small = std::exp(z.real() < 0 ? z : -z);
  return (z.real() < 0 ? small : 1.0L) / (1.0L + small);
}

/// Near ½ the odds are near 1, and their distance from it is (2p - 1) / (1 - p).
double log_odds(double p) {
  return p < 0.25 ? std::log(p / (1 - p)) : std::log1p((2 * p - 1) / (1 - p));
}

}  // namespace

Tensor erf(const Tensor& x) {
  static const Elementwise op{
      "erf",
      Typing::inexact,
      on_reals([](auto a) { return lanes::erf(a); }),
      {[](const Saved& s, const Tensor& d) { return d * erf_slope(s.inputs[0]); }}};
  return op(x);
}

Tensor erfc(const Tensor& x) {
  static const Elementwise op{
      "erfc",
      Typing::inexact,
      on_reals([](auto a) { return lanes::erfc(a); }),
      {[](const Saved& s, const Tensor& d) { return -d * erf_slope(s.inputs[0]); }}};
  return op(x);
}

Tensor sigmoid(const Tensor& x) {
  static const Elementwise op{
      "sigmoid",
      Typing::inexact,
      on_reals(logistic) | on_elements<Complex>(complex_logistic),
      {[](const Saved& s, const Tensor& d) { return d * (s.output * sigmoid(-s.inputs[0])); }}};
  return op(x);
}

Tensor logit(const Tensor& x, const std::optional<Number>& eps) {
  static const Elementwise op{
      "logit", Typing::inexact, on_reals(log_odds), {[](const Saved& s, const Tensor& d) {
        return d / (s.inputs[0] * (1 - s.inputs[0]));
      }}};
  const Call call{"logit", {x}};
  call.require_defined(!is_complex(x.dtype()), x.dtype());
  call.require(!eps || category(*eps) != Category::complex, "eps must be real");
  if (!eps || as_double(*eps) < 0) return op(x);

  const DType dtype = inexact_dtype(x.dtype());
  const Tensor p = widen(to(x, dtype));
  const Tensor low = to(Operand(*eps).tensor(), p.dtype());
  const Tensor high = 1 - low;
  return to(op(where(p < low, low, where(p > high, high, p))), dtype);
}

}  // namespace assay::engine
