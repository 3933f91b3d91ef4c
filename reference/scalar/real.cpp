#include "assay/reference/scalar/real.hpp"

#include <algorithm>
#include <limits>

namespace assay::reference {
namespace {

static_assert(GMP_NUMB_BITS == 64 && std::numeric_limits<Width>::digits >= 64);

constexpr std::uint64_t hidden_bit = std::uint64_t{1} << 52;

/// The significand as a whole number, and the power of two of its unit.
std::pair<std::uint64_t, long> parts_of(double x) {
  const auto bits = std::bit_cast<std::uint64_t>(x);
  const auto field = static_cast<long>(bits >> 52 & 0x7ff);
  return {bits % hidden_bit + (field > 0 ? hidden_bit : 0), std::max(field, 1L) - 1075};
}

double power_of_two(long exponent) {
  return std::bit_cast<double>(static_cast<std::uint64_t>(exponent + 1023) << 52);
}

/// Within this range, the error of a sum, a product or a quotient of doubles is itself a double.
bool is_moderate(double x) { return std::abs(x) > 0x1p-900 && std::abs(x) < 0x1p900; }

}  // namespace

Real::View::View(const Real& x) : limbs_(x.limbs_) {
  int kind = MPFR_REGULAR_KIND;
  mpfr_exp_t exponent = x.exponent_;
  bool is_negative = x.is_negative_;
  if (x.kind_ != Kind::mpfr) {
    is_negative = std::signbit(x.held());
    if (x.is_zero() || !x.is_finite()) {
      kind = x.is_zero() ? MPFR_ZERO_KIND : x.is_nan() ? MPFR_NAN_KIND : MPFR_INF_KIND;
    } else {
      const auto [whole, unit] = parts_of(x.held());
      limbs_ = {0, whole << std::countl_zero(whole)};
      exponent = unit + 64 - std::countl_zero(whole);
    }
  }
  mpfr_custom_init_set(number_, is_negative ? -kind : kind, exponent, bits, limbs_.data());
}

/// What Width could not measure becomes an infinity, or the least number that it can.
Real Real::from(View& result, bool is_inexact) {
  constexpr mpfr_exp_t limit = std::numeric_limits<Width>::max_exponent - 128;
  const mpfr_ptr number = result.number_;
  const int sign = mpfr_signbit(number) ? -1 : 1;
  const mpfr_exp_t exponent = mpfr_regular_p(number) ? mpfr_get_exp(number) : 0;
  const bool has_vanished = mpfr_zero_p(number) && is_inexact && mpfr_underflow_p() != 0;
  if (has_vanished) mpfr_clear_underflow();
  if (exponent > limit) mpfr_set_inf(number, sign);
  if (exponent < -limit || has_vanished) mpfr_set_si_2exp(number, sign, -limit, MPFR_RNDN);
  if (!mpfr_regular_p(number)) return mpfr_get_d(number, MPFR_RNDN);
  Real x;
  x.limbs_ = result.limbs_;
  x.exponent_ = static_cast<std::int32_t>(mpfr_get_exp(number));
  x.is_negative_ = sign < 0;
  x.kind_ = Kind::mpfr;
  if (x.limbs_[0] == 0 && x.limbs_[1] % 2048 == 0) x.cut_to_a_double();
  return x;
}

void Real::cut_to_a_double() {
  if (std::abs(exponent_) >= 900) return;
  const bool is_inexact = limbs_[0] != 0 || limbs_[1] % 2048 != 0;
  const double size =
      static_cast<double>(limbs_[1] >> 11 | (is_inexact ? 1 : 0)) * power_of_two(exponent_ - 53);
  *this = is_negative_ ? -size : size;
}

Real Real::settled(double nearest, double error, const Real& a, const Real& b,
                   int (*f)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t)) {
  const Kind kind = std::max(a.kind_, b.kind_);
  if (kind == Kind::mpfr || (error != 0 && (kind == Kind::exact || std::isnan(error))))
    return of(f, a, b);
  Real result = nearest;
  if (error != 0 && result.limbs_[0] % 2 == 0)
    result.limbs_[0] += (error > 0) == (nearest > 0) ? 1 : -1;
  result.kind_ = kind;
  return result;
}

/// Knuth's two-sum gives the error.
Real operator+(const Real& a, const Real& b) {
  const double x = a.held(), y = b.held(), sum = x + y, part = sum - x;
  const bool is_special = !std::isfinite(x) || !std::isfinite(y);
  return Real::settled(sum, is_special ? 0 : (x - (sum - part)) + (y - part), a, b, mpfr_add);
}

Real operator*(const Real& a, const Real& b) {
  const double x = a.held(), y = b.held(), product = x * y;
  const bool is_special = x == 0 || y == 0 || !std::isfinite(x) || !std::isfinite(y);
  return Real::settled(product,
                       is_moderate(product) ? std::fma(x, y, -product)
                       : is_special         ? 0
                                            : NAN,
                       a, b, mpfr_mul);
}

Real operator/(const Real& a, const Real& b) {
  const double x = a.held(), y = b.held(), quotient = x / y;
  const bool is_special = x == 0 || y == 0 || !std::isfinite(x) || !std::isfinite(y);
  const bool has_rest = is_moderate(quotient) && is_moderate(x);
  return Real::settled(quotient,
                       has_rest     ? std::fma(-quotient, y, x) * std::copysign(1, y)
                       : is_special ? 0
                                    : NAN,
                       a, b, mpfr_div);
}

Real Real::wide(Width x) {
  if (const auto near = static_cast<double>(x); near == x) return near;
  return of([&](mpfr_ptr out, mpfr_rnd_t mode) { return mpfr_set_ld(out, x, mode); });
}

Width Real::leading_bits() const {
  const auto whole = static_cast<Width>(limbs_.back());
  const Width magnitude = std::abs(exponent_) < 900 ? whole * power_of_two(exponent_ - 64)
                                                    : std::ldexp(whole, exponent_ - 64);
  return is_negative_ ? -magnitude : magnitude;
}

long Real::first_bit() const {
  if (kind_ == Kind::mpfr) return exponent_ - 1;
  const auto [whole, unit] = parts_of(held());
  return unit + 63 - std::countl_zero(whole);
}

long Real::last_bit() const {
  if (kind_ == Kind::mpfr)
    return exponent_ - bits +
           (limbs_[0] != 0 ? std::countr_zero(limbs_[0]) : 64 + std::countr_zero(limbs_[1]));
  const auto [whole, unit] = parts_of(held());
  return unit + std::countr_zero(whole);
}

Real Real::times_power_of_two(long exponent) const {
  if (std::abs(exponent) < 900) return *this * power_of_two(exponent);
  return of(
      [&](mpfr_ptr out, mpfr_rnd_t mode) { return mpfr_mul_2si(out, get(), exponent, mode); });
}

Real Real::rounded(const FloatFormat& format) const {
  if (fits(format)) return *this;
  const long last_place = std::max<long>(first_bit(), format.min_exponent) - format.digits + 1;
  const Real result = of(mpfr_rint, times_power_of_two(-last_place)).times_power_of_two(last_place);
  return result.fits(format) ? result : result * std::numeric_limits<double>::infinity();
}

}  // namespace assay::reference
