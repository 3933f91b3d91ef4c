// Norms, the spread around a mean, and logsumexp: sums that must be scaled or shifted first.

#include <algorithm>
#include <cmath>

#include "assay/engine/ops/binary.hpp"
#include "assay/engine/ops/casts.hpp"
#include "assay/engine/ops/logic.hpp"
#include "assay/engine/ops/reductions.hpp"
#include "assay/engine/ops/reductions/axes.hpp"
#include "assay/engine/ops/ternary.hpp"
#include "assay/engine/ops/unary.hpp"

namespace assay::engine {
namespace {

Tensor total(const Tensor& x, const AxisSet& axes) { return summed(x, axes, x.dtype()); }

/// (Σ mᵖ)^(1/p), scaled by the dominant magnitude so that no power leaves the range.
Tensor power_sum_root(const Tensor& magnitudes, double p, const Shape& dims, const AxisSet& axes) {
  if (magnitudes.size() == 0) return total(magnitudes, axes);
  const Tensor dominant = p > 0 ? amax(magnitudes, dims, true) : amin(magnitudes, dims, true);
  const Tensor scale = where(logical_and(isfinite(dominant), dominant), dominant, 1);
  const Tensor ratios = magnitudes / scale;
  if (p == 2) return scale * sqrt(total(square(ratios), axes));
  return scale * pow(total(pow(ratios, p), axes), 1 / p);
}

/// ∂y/∂x = conj(sgn x)·(|x| / y)^(p-1), and 0 where x or y is 0. For p = 2 it is conj(x) / y,
/// which is smooth where x is 0.
Partial norm_partial(double p) {
  return [p](const Saved& s, const Tensor& d) {
    const Tensor& x = s.inputs[0];
    const Tensor vanishes = eq(s.output, 0);
    const Tensor norm = where(vanishes, 1, s.output);
    if (p == 2) return d * where(vanishes, 0, conj(x) / norm);
    const Tensor flat = logical_or(vanishes, eq(x, 0));
    const Tensor size = where(flat, norm, abs(x));
    // The base is at most 1, so its derivatives stay in range.
    if (p < 0) return d * where(flat, 0, conj(sgn(x)) * pow(norm / size, 1 - p));
    // A subnormal base would lose digits that a negative exponent shows.
    const Tensor divides_later = lt(size / norm, p < 1 ? 0x1p-1000 : 0);
    const Tensor power = pow(size / where(divides_later, 1, norm), p - 1);
    return d * where(flat, 0, conj(sgn(x)) * power / pow(where(divides_later, norm, 1), p - 1));
  };
}

/// `x` is in f64 or c128.
Tensor norm(const Tensor& x, double p, const Shape& dims, const AxisSet& axes) {
  if (p == 0) return summed(ne(x, 0), axes, DType::f64);
  if (p == 1) return total(abs(x), axes);
  if (std::isinf(p)) return p > 0 ? amax(abs(x), dims, true) : amin(abs(x), dims, true);
  return record(power_sum_root(abs(x.detached()), p, dims, axes), {x},
                reduction_rule(axes, norm_partial(p)));
}

/// The deviations from the mean, in f64 or c128, and the divisor of their squares.
struct Spread {
  AxisSet axes;
  Tensor deviations;
  double freedom;
};

Spread spread(std::string_view name, const Tensor& x, const Shape& dims, const Number& correction) {
  const Call call{name, {x}};
  call.require_defined(is_inexact(x.dtype()) && x.dtype() != DType::c32, x.dtype());
  call.require(as_complex(correction).imag() == 0, "the correction must be real");
  const AxisSet axes = axes_of(call, dims, x.rank());
  const auto count = static_cast<double>(reduced_count(x, axes));
  const Tensor wide = widest(x);
  const Tensor rough = wide - mean(wide, dims, true);
  // A second pass takes out the rounding error of the mean, so equal elements give exactly 0.
  return {axes, rough - mean(rough.detached(), dims, true),
          count == 0 ? 0 : std::max(0.0, count - as_double(correction))};
}

}  // namespace

Tensor vector_norm(const Tensor& x, const Number& ord, const Shape& dims, bool keepdim,
                   std::optional<DType> dtype) {
  const Call call{"vector_norm", {x}};
  const DType input = dtype.value_or(x.dtype());
  call.require_defined(is_inexact(x.dtype()), x.dtype());
  call.require_defined(input != DType::c32, input);
  call.require(category(input) == category(x.dtype()) && promote(input, x.dtype()) == input,
               "dtype may only widen the input, within its category");
  call.require(category(ord) != Category::complex, "ord must be real");
  const double p = as_double(ord);
  const AxisSet axes = axes_of(call, dims, x.rank());
  call.require(reduced_count(x, axes) > 0 || !(p < 0 || std::isinf(p)),
               "an empty axis has no norm of this order");
  return finished(to(norm(widest(x), p, dims, axes), part_dtype(input)), axes, keepdim);
}

Tensor var(const Tensor& x, const Shape& dims, const Number& correction, bool keepdim) {
  const auto [axes, deviations, freedom] = spread("var", x, dims, correction);
  Tensor squares = square(real(deviations));
  if (is_complex(x.dtype())) squares += square(imag(deviations));
  return finished(to(total(squares, axes) / freedom, part_dtype(x.dtype())), axes, keepdim);
}

Tensor stddev(const Tensor& x, const Shape& dims, const Number& correction, bool keepdim) {
  const auto [axes, deviations, freedom] = spread("std", x, dims, correction);
  const Tensor y = norm(deviations, 2, dims, axes) / std::sqrt(freedom);
  return finished(to(y, part_dtype(x.dtype())), axes, keepdim);
}

Tensor logsumexp(const Tensor& x, const Shape& dims, bool keepdim) {
  const Call call{"logsumexp", {x}};
  call.require_defined(x.dtype() != DType::c32, x.dtype());
  const AxisSet axes = axes_of(call, dims, x.rank());
  const DType result = inexact_dtype(x.dtype());
  const Tensor input = widen(to(x, result));
  if (x.size() == 0) return finished(to(log(total(input, axes)), result), axes, keepdim);

  const Tensor peak = amax(real(input.detached()), dims, true);
  const Tensor shift = where(isinf(peak), 0, peak);
  return finished(to(log(total(exp(input - shift), axes)) + shift, result), axes, keepdim);
}

}  // namespace assay::engine
