// Powers and logarithms of two operands.

#include <algorithm>
#include <numbers>

#include "assay/engine/kernels/logarithms.hpp"
#include "assay/engine/ops/binary.hpp"
#include "assay/engine/ops/bits.hpp"
#include "assay/engine/ops/casts.hpp"
#include "assay/engine/ops/elementwise.hpp"
#include "assay/engine/ops/logic.hpp"
#include "assay/engine/ops/ternary.hpp"
#include "assay/engine/ops/unary.hpp"

namespace assay::engine {
namespace {

/// By squaring, and wrapping. A negative power truncates to 0 unless the base is ±1.
std::uint64_t integer_power(std::int64_t base, std::int64_t exponent) {
  if (exponent < 0 && base != 1 && base != -1) return 0;
  std::uint64_t power = 1;
  auto factor = static_cast<std::uint64_t>(base);
  for (auto bits = static_cast<std::uint64_t>(exponent); bits != 0; bits /= 2, factor *= factor) {
    if (bits % 2 != 0) power *= factor;
  }
  return power;
}

Extended complex_power(Extended base, Extended exponent) {
  if (exponent == 0.0L) return 1;
  if (exponent == 1.0L) return base;
  if (base == 0.0L && exponent.real() > 0) return 0;
  return std::exp(exponent * std::log(base));
}

/// b·a^(b-1). It is 0 at b = 0, where 1 / a must then be kept finite.
Tensor base_partial(const Saved& s, const Tensor& d) {
  const Tensor& a = s.inputs[0];
  const Tensor& b = s.inputs[1];
  const Tensor singular = eq(b, 0) & ~isfinite(reciprocal(a.detached()));
  return d * (b * pow(where(singular, 1, a), b - 1));
}

/// a^b·log(a), whose limit at a = 0 is 0.
Tensor exponent_partial(const Saved& s, const Tensor& d) {
  return d * (s.output * log(where(eq(s.inputs[0], 0), 1, s.inputs[0])));
}

/// x·2^exponent, which is exact for a whole exponent and does not overflow on the way.
template <class T>
auto times_power_of_two(T x, double exponent) {
  constexpr double beyond_any_double = 4000;
  if (!std::isfinite(exponent)) return extended(x) * std::exp2(extended(exponent));
  const double limited = std::clamp(exponent, -beyond_any_double, beyond_any_double);
  const int whole = static_cast<int>(limited);
  return extended(x) * std::ldexp(extended(std::exp2(limited - whole)), whole);
}

Extended complex_ldexp(Complex x, Complex exponent) {
  const Extended y = times_power_of_two(x, exponent.real());
  const long double phase = exponent.imag() * std::numbers::ln2_v<long double>;
  return phase == 0 ? y : y * Extended{std::cos(phase), std::sin(phase)};
}

/// The `b` of xlogy, with 1 where a = 0 makes the result 0 outside the domain of log.
Tensor log_argument(const Saved& s) {
  return where(eq(s.inputs[0], 0) & le(s.inputs[1], 0), 1, s.inputs[1]);
}

}  // namespace

Tensor pow(const Operand& base, const Operand& exponent) {
  static const Elementwise op{"pow",
                              Typing::common,
                              on_reals([](auto a, auto b) { return std::pow(a, b); }) |
                                  on_elements<std::int64_t>(integer_power) |
                                  on_elements<Complex>(complex_power),
                              {base_partial, exponent_partial}};
  const Call call{"pow", {base, exponent}};
  const DType dtype = result_type(call.operands);
  call.require_defined(dtype != DType::boolean || exponent.is_number(), dtype);
  if (exponent.is_number()) {
    call.require(is_inexact(dtype) || first_element<std::int64_t>(exponent.tensor()) >= 0,
                 "an integer has no negative powers");
    // PyTorch holds the exponent in double precision for the wider dtypes.
    if (promotion_rank(dtype) < promotion_rank(DType::f32)) require_fits(call, exponent, dtype);
  }
  return op(base, exponent);
}

Tensor ldexp(const Tensor& x, const Operand& exponent) {
  static const Elementwise op{
      "ldexp",
      Typing::inexact,
      on_reals([](double a, double b) { return times_power_of_two(a, b); }) |
          on_elements<Complex>(complex_ldexp),
      {[](const Saved& s, const Tensor& d) { return ldexp(d, s.inputs[1]); },
       [](const Saved& s, const Tensor& d) { return d * (s.output * std::numbers::ln2); }}};
  if (!is_inexact(x.dtype()) || is_inexact(exponent.dtype())) return op(x, exponent);

  const Call call{"ldexp", {x, exponent}};
  call.require_defined(x.dtype() != DType::c32, x.dtype());
  call.require(exponent.dtype() != DType::boolean || exponent.is_number() || is_complex(x.dtype()),
               "the exponent is boolean");
  broadcast_shapes(call, x.shape(), exponent.tensor().shape());
  return to(op(widest(x), widest(exponent.tensor())), x.dtype());
}

Tensor logaddexp(const Operand& a, const Operand& b) {
  static const Elementwise op{
      "logaddexp",
      Typing::numeric,
      on_reals([](double x, double y) { return log_add_exp(x, y); }) |
          on_elements<Complex>([](Extended x, Extended y) { return log_add_exp(x, y); }),
      {[](const Saved& s, const Tensor& d) { return d * sigmoid(s.inputs[0] - s.inputs[1]); },
       [](const Saved& s, const Tensor& d) { return d * sigmoid(s.inputs[1] - s.inputs[0]); }}};
  return op(a, b);
}

Tensor xlogy(const Operand& a, const Operand& b) {
  static const Elementwise op{
      "xlogy",
      Typing::inexact,
      on_reals([](auto x, auto y) { return x == 0 && !std::isnan(y) ? 0 : x * lanes::log(y); }),
      {[](const Saved& s, const Tensor& d) { return d * log(log_argument(s)); },
       [](const Saved& s, const Tensor& d) { return d * s.inputs[0] / log_argument(s); }}};
  return op(a, b);
}

}  // namespace assay::engine
