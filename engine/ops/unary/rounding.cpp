// Rounding to whole numbers and to decimals.

#include <algorithm>

#include "assay/engine/ops/elementwise.hpp"
#include "assay/engine/ops/unary.hpp"

namespace assay::engine {
namespace {

template <class Scalar>
Elementwise to_whole(std::string_view name, Scalar scalar) {
  return {name,
          Typing::numeric,
          on_reals(scalar) | on_elements<std::int64_t>(std::identity{}),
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
  return on_reals([=]<class T>(T x) {
    const T y = to_decimals(x, static_cast<T>(scale), places > 0);
    return std::isfinite(y) ? y : to_decimals<long double>(x, scale, places > 0);
  });
}

}  // namespace

Tensor floor(const Tensor& x) {
  static const Elementwise op = to_whole("floor", [](auto a) { return std::floor(a); });
  return op(x);
}

Tensor ceil(const Tensor& x) {
  static const Elementwise op = to_whole("ceil", [](auto a) { return std::ceil(a); });
  return op(x);
}

Tensor trunc(const Tensor& x) {
  static const Elementwise op = to_whole("trunc", [](auto a) { return std::trunc(a); });
  return op(x);
}

Tensor round(const Tensor& x, std::int64_t decimals) {
  static const Elementwise op = to_whole("round", [](auto a) { return std::nearbyint(a); });
  if (decimals == 0) return op(x);
  return Elementwise{"round", Typing::numeric, decimal_kernel(decimals), {zero_partial}}(x);
}

Tensor frac(const Tensor& x) {
  static const Elementwise op{
      "frac", Typing::numeric, on_reals([](auto a) { return a - std::trunc(a); }), {unit_partial}};
  return op(x);
}

}  // namespace assay::engine
