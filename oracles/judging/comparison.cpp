#include "assay/oracles/judging/comparison.hpp"

#include <algorithm>
#include <cmath>

namespace assay::oracles {
namespace {

using Wide = std::complex<long double>;

Wide widen(const Number& number) {
  if (const auto* whole = std::get_if<std::int64_t>(&number))
    return static_cast<long double>(*whole);
  return as_complex(number);
}

bool is_finite(Wide z) { return std::isfinite(z.real()) && std::isfinite(z.imag()); }

bool same_part(long double a, long double b) { return std::isnan(a) ? std::isnan(b) : a == b; }

/// An allowance that reaches past the largest finite number admits that infinity.
bool admits_overflow(const reference::TrueElement& truth, Wide actual, DType dtype) {
  const long double room = float_format(dtype).largest() - truth.allowance();
  if (is_complex(dtype)) return std::abs(truth.value) > room;
  return std::isinf(actual.real()) &&
         std::copysign(1.0L, actual.real()) * truth.value.real() > room;
}

}  // namespace

long double distance(const reference::TrueElement& truth, const Number& actual) {
  const Wide got = widen(actual);
  const auto apart = [](long double a, long double b) { return same_part(a, b) ? 0 : a - b; };
  const Wide gap(apart(got.real(), truth.value.real()), apart(got.imag(), truth.value.imag()));
  return is_finite(gap) ? reference::modulus(gap) : INFINITY;
}

double ulps_between(const reference::TrueElement& truth, const Number& actual, DType dtype) {
  const auto gap = static_cast<double>(distance(truth, actual));
  if (gap == 0 || !is_inexact(dtype)) return gap;
  const FloatFormat format = float_format(dtype);
  const double cap = std::ldexp(1.0, format.digits);
  if (!std::isfinite(gap)) return cap;
  const long double size = std::max(std::abs(truth.value.real()), std::abs(truth.value.imag()));
  const int exponent = std::max(std::ilogb(size), format.min_exponent);
  return std::min(std::ldexp(gap, format.digits - 1 - exponent), cap);
}

const reference::TrueElement& nearest_choice(const reference::TrueElement& truth,
                                             const Number& actual) {
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): every answer is a part of `truth`.
  if (truth.choices.empty()) return truth;
  return *std::ranges::min_element(truth.choices, {}, [&](const reference::TrueElement& choice) {
    return distance(choice, actual);
  });
}

bool admits(const reference::TrueElement& truth, const Number& actual, DType dtype) {
  if (!truth.choices.empty()) {
    return std::ranges::any_of(truth.choices, [&](const reference::TrueElement& choice) {
      if (!is_finite(choice.value)) return !is_finite(widen(actual));
      return admits(choice, actual, dtype);
    });
  }
  if (truth.is_unknown()) return true;
  if (truth.moved) return identical(truth.nearest(dtype), actual);
  if (distance(truth, actual) <= truth.allowance()) return true;
  const Wide got = widen(actual);
  if (truth.may_be_nan && std::isnan(got.real())) return true;
  return !is_finite(got) && is_finite(truth.value) && admits_overflow(truth, got, dtype);
}

bool is_half_right(const reference::TrueElement& truth, const Number& actual, DType dtype) {
  if (!is_inexact(dtype) || truth.moved || !is_finite(truth.value)) return false;
  return distance(truth, actual) <=
         std::sqrt(float_format(dtype).unit_roundoff()) * std::abs(truth.value);
}

bool is_decisive(const reference::TrueElement& truth, long double scale, DType dtype) {
  if (!truth.choices.empty()) {
    return std::ranges::all_of(truth.choices, [&](const reference::TrueElement& choice) {
      return is_decisive(choice, scale, dtype);
    });
  }
  if (truth.is_unknown()) return false;
  return truth.radius == 0 || reference::radii_allowed * truth.radius <=
                                  scale / 4 + float_format(dtype).smallest_normal();
}

}  // namespace assay::oracles
