// The inverses of the circular and hyperbolic functions.

#include "assay/engine/kernels/logarithms.hpp"
#include "assay/engine/ops/binary.hpp"
#include "assay/engine/ops/elementwise.hpp"
#include "assay/engine/ops/unary.hpp"

namespace assay::engine {
namespace {

// The slopes are operators of their own. Their factored forms are accurate near the branch points
// and keep the side of a cut, but differentiating the factors would cancel near 0.

/// (1 - z²)^-½
template <class T>
T inverse_root_of_complement(T z) {
  return 1.0L / (std::sqrt(-(z - 1.0L)) * std::sqrt(z + 1.0L));
}

/// (1 + z²)^-½
long double inverse_root_of_sum(long double x) { return 1 / std::hypot(1.0L, x); }
Extended inverse_root_of_sum(Extended z) {
  return inverse_root_of_complement(Extended{-z.imag(), z.real()});
}

/// y = (1 - x²)^-½ has y' = x·y³.
Tensor rising_slope(const Saved& s, const Tensor& d) {
  return d * (s.inputs[0] * s.output * s.output * s.output);
}

/// y = (x² ± 1)^-½ has y' = -x·y³.
Tensor falling_slope(const Saved& s, const Tensor& d) { return -rising_slope(s, d); }

Tensor asin_slope(const Tensor& x) {
  static const Elementwise op{
      "asin",
      Typing::inexact,
      on_inexact([](auto a) { return inverse_root_of_complement(extended(a)); }),
      {rising_slope}};
  return op(x);
}

Tensor asinh_slope(const Tensor& x) {
  static const Elementwise op{"asinh",
                              Typing::inexact,
                              on_inexact([](auto a) { return inverse_root_of_sum(extended(a)); }),
                              {falling_slope}};
  return op(x);
}

Tensor acosh_slope(const Tensor& x) {
  static const Elementwise op{
      "acosh",
      Typing::inexact,
      on_inexact([](auto a) {
        return 1.0L / (std::sqrt(extended(a) - 1.0L) * std::sqrt(extended(a) + 1.0L));
      }),
      {falling_slope}};
  return op(x);
}

}  // namespace

Tensor asin(const Tensor& x) {
  static const Elementwise op{
      "asin",
      Typing::inexact,
      on_inexact([](auto a) { return lanes::asin(a); }),
      {[](const Saved& s, const Tensor& d) { return d * asin_slope(s.inputs[0]); }}};
  return op(x);
}

Tensor acos(const Tensor& x) {
  static const Elementwise op{
      "acos",
      Typing::inexact,
      on_inexact([](auto a) { return lanes::acos(a); }),
      {[](const Saved& s, const Tensor& d) { return -d * asin_slope(s.inputs[0]); }}};
  return op(x);
}

Tensor atan(const Tensor& x) {
  static const Elementwise op{
      "atan",
      Typing::inexact,
      on_inexact([](auto a) { return lanes::atan(a); }),
      {[](const Saved& s, const Tensor& d) { return d * square(asinh_slope(s.inputs[0])); }}};
  return op(x);
}

Tensor asinh(const Tensor& x) {
  static const Elementwise op{
      "asinh",
      Typing::inexact,
      on_inexact([](auto a) { return lanes::asinh(a); }),
      {[](const Saved& s, const Tensor& d) { return d * asinh_slope(s.inputs[0]); }}};
  return op(x);
}

Tensor acosh(const Tensor& x) {
  static const Elementwise op{
      "acosh",
      Typing::inexact,
      on_inexact([](auto a) { return lanes::acosh(a); }),
      {[](const Saved& s, const Tensor& d) { return d * acosh_slope(s.inputs[0]); }}};
  return op(x);
}

Tensor atanh(const Tensor& x) {
  static const Elementwise op{
      "atanh",
      Typing::inexact,
      on_inexact([](auto a) { return lanes::atanh(a); }),
      {[](const Saved& s, const Tensor& d) { return d * square(asin_slope(s.inputs[0])); }}};
  return op(x);
}

}  // namespace assay::engine
