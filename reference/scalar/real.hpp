#pragma once

#include <array>
#include <cstdint>
// MPFR declares its intmax_t functions only after <cstdint>.
#include <mpfr.h>

#include "assay/core/dtype.hpp"

namespace assay::reference {

/// Error bounds need few digits but more range than f64, whose subnormals they must measure.
using Width = long double;

/// A 128-bit MPFR number with value semantics and no allocation.
class Real {
 public:
  static constexpr mpfr_prec_t bits = 128;

  Real() {
    mpfr_custom_init(limbs_.data(), bits);
    mpfr_custom_init_set(number_, MPFR_ZERO_KIND, 0, bits, limbs_.data());
  }
  Real(double x) : Real() { mpfr_set_d(number_, x, MPFR_RNDN); }
  Real(const Real& other) { *this = other; }
  Real& operator=(const Real& other) {
    if (this == &other) return *this;
    number_[0] = other.number_[0];
    limbs_ = other.limbs_;
    mpfr_custom_move(number_, limbs_.data());
    return *this;
  }

  static Real integer(std::int64_t whole);
  static Real wide(Width x);
  /// f(operands...) for an MPFR function f, rounded to nearest.
  template <class F, class... Operands>
  static Real of(F f, const Operands&... operands) {
    Real result;
    result.confine(f(result.number_, operands.get()..., MPFR_RNDN) != 0);
    return result;
  }

  mpfr_srcptr get() const { return number_; }
  bool is_zero() const { return mpfr_zero_p(number_); }
  bool is_nan() const { return mpfr_nan_p(number_); }
  bool is_finite() const { return mpfr_nan_p(number_) == 0 && mpfr_inf_p(number_) == 0; }

  /// The leading 64 bits: exact for every element of every dtype.
  Width approximate() const;
  std::int64_t truncated() const { return mpfr_get_sj(number_, MPFR_RNDZ); }
  Real times_power_of_two(long exponent) const;
  /// The k for which this finite, non-zero number is an odd multiple of 2^k.
  long last_bit() const { return mpfr_get_exp(number_) - mpfr_min_prec(number_); }

  bool fits(const FloatFormat& format) const;
  /// The nearest value of the format, ties to even.
  Real rounded(const FloatFormat& format) const;

  friend Real operator+(const Real& a, const Real& b) { return of(mpfr_add, a, b); }
  friend Real operator-(const Real& a, const Real& b) { return of(mpfr_sub, a, b); }
  friend Real operator*(const Real& a, const Real& b) { return of(mpfr_mul, a, b); }
  friend Real operator/(const Real& a, const Real& b) { return of(mpfr_div, a, b); }
  friend Real operator-(const Real& a) { return of(mpfr_neg, a); }

 private:
  /// Turns what Width could not measure into an infinity, or into the least number that it can.
  void confine(bool is_inexact);

  mpfr_t number_;
  std::array<mp_limb_t, bits / GMP_NUMB_BITS> limbs_{};
};

}  // namespace assay::reference
