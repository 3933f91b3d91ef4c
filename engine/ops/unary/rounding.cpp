// Rounding to whole numbers and to decimals.

#include <algorithm>

#include "assay/engine/kernels/lanes.hpp"
#include "assay/engine/ops/elementwise.hpp"
#include "assay/engine/ops/unary.hpp"

namespace assay::engine {
namespace {

template <class Floats, class Doubles, class Scalar>
Elementwise to_whole(std::string_view name, Floats floats, Doubles doubles, Scalar scalar) {
  return {name,
          Typing::numeric,
          on_lanes(floats, doubles, scalar) | on_elements<std::int64_t>(std::identity{}),
          {zero_partial}};
}

template <std::floating_point T>
T to_decimals(T x, T scale, bool fractional) {
  return fractional ? std::nearbyint(x * scale) / scale : std::nearbyint(x / scale) * scale;
}

/// Ties fall as in PyTorch, which scales in the element's own type, unless that overflows.
Kernel decimal_kernel(std::int64_t decimals) {
  constexpr std::int64_t beyond_any_double = 400;
  const std::int64_t places = std::clamp(decimals, -beyond_any_double, beyond_any_double);
  const long double scale = std::pow(10.0L, std::abs(places));
  return on_elements<float, double>([=]<class T>(T x) {
    const T y = to_decimals(x, static_cast<T>(scale), places > 0);
    return std::isfinite(y) ? y : to_decimals<long double>(x, scale, places > 0);
  });
}

}  // namespace

Tensor floor(const Tensor& x) {
  static const Elementwise op =
      to_whole("floor", Sleef_floorf4, Sleef_floord2, [](auto a) { return std::floor(a); });
  return op(x);
}

Tensor ceil(const Tensor& x) {
  static const Elementwise op =
      to_whole("ceil", Sleef_ceilf4, Sleef_ceild2, [](auto a) { return std::ceil(a); });
  return op(x);
}

Tensor trunc(const Tensor& x) {
  static const Elementwise op =
      to_whole("trunc", Sleef_truncf4, Sleef_truncd2, [](auto a) { return std::trunc(a); });
  return op(x);
}

Tensor round(const Tensor& x, std::int64_t decimals) {
  static const Elementwise op =
      to_whole("round", Sleef_rintf4, Sleef_rintd2, [](auto a) { return std::nearbyint(a); });
  if (decimals == 0) return op(x);
  return Elementwise{"round", Typing::numeric, decimal_kernel(decimals), {zero_partial}}(x);
}

Tensor frac(const Tensor& x) {
  static const Elementwise op{"frac",
                              Typing::numeric,
                              on_lanes([](auto a) { return a - Sleef_truncf4(a); },
                                       [](auto a) { return a - Sleef_truncd2(a); },
                                       [](auto a) { return a - std::trunc(a); }),
                              {unit_partial}};
  return op(x);
}

}  // namespace assay::engine
