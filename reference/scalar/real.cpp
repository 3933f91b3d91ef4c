#include "assay/reference/scalar/real.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace assay::reference {

static_assert(GMP_NUMB_BITS == 64 && std::numeric_limits<Width>::digits >= 64);

Real Real::integer(std::int64_t whole) {
  Real result;
  mpfr_set_sj(result.number_, whole, MPFR_RNDN);
  return result;
}

Real Real::wide(Width x) {
  return of([&](mpfr_ptr out, mpfr_rnd_t mode) { return mpfr_set_ld(out, x, mode); });
}

Width Real::approximate() const {
  if (!mpfr_regular_p(number_)) return mpfr_get_d(number_, MPFR_RNDN);
  const int exponent = static_cast<int>(mpfr_get_exp(number_));
  const Width magnitude = std::ldexp(static_cast<Width>(limbs_.back()), exponent - 64);
  return mpfr_signbit(number_) ? -magnitude : magnitude;
}

Real Real::times_power_of_two(long exponent) const {
  return of(
      [&](mpfr_ptr out, mpfr_rnd_t mode) { return mpfr_mul_2si(out, number_, exponent, mode); });
}

bool Real::fits(const FloatFormat& format) const {
  if (!mpfr_regular_p(number_)) return true;
  const long first_bit = mpfr_get_exp(number_) - 1;
  return first_bit <= format.max_exponent &&
         last_bit() > std::max<long>(first_bit, format.min_exponent) - format.digits;
}

Real Real::rounded(const FloatFormat& format) const {
  if (fits(format)) return *this;
  const long first_bit = std::max<long>(mpfr_get_exp(number_) - 1, format.min_exponent);
  const long last_place = first_bit - format.digits + 1;
  const Real result = of(mpfr_rint, times_power_of_two(-last_place)).times_power_of_two(last_place);
  return result.fits(format) ? result : result * std::numeric_limits<double>::infinity();
}

void Real::confine(bool is_inexact) {
  constexpr mpfr_exp_t limit = std::numeric_limits<Width>::max_exponent - 128;
  const int sign = mpfr_signbit(number_) ? -1 : 1;
  const mpfr_exp_t exponent = mpfr_regular_p(number_) ? mpfr_get_exp(number_) : 0;
  if (exponent > limit) mpfr_set_inf(number_, sign);
  if (exponent < -limit || (is_zero() && is_inexact && mpfr_underflow_p() != 0)) {
    mpfr_set_si_2exp(number_, sign, -limit, MPFR_RNDN);
  }
  if (is_inexact) mpfr_clear_underflow();
}

}  // namespace assay::reference
