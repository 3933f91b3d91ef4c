#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
// MPFR declares its intmax_t functions only after <cstdint>.
#include <mpfr.h>

#include "assay/core/dtype.hpp"

namespace assay::reference {

/// Error bounds need few digits but more range than f64, whose subnormals they must measure.
using Width = long double;

/// A number of 128 bits. While a double holds it exactly, it is that double, and otherwise MPFR's.
///
/// One that is `shortened` stays a double, and so does what is computed from it. Such a result is
/// rounded to odd: it errs by 2^-52 at most, and fits no narrower format unless it is exact.
class Real {
 public:
  static constexpr mpfr_prec_t bits = 128;

  /// The number as MPFR's functions take it.
  class View {
   public:
    explicit View(const Real& x);
    View(const View&) = delete;
    View& operator=(const View&) = delete;
    operator mpfr_srcptr() const { return number_; }

   private:
    friend Real;
    mpfr_t number_;
    std::array<mp_limb_t, bits / GMP_NUMB_BITS> limbs_;
  };

  Real() = default;
  Real(double x) : limbs_{std::bit_cast<mp_limb_t>(x), 0} {}

  static Real integer(std::int64_t whole) {
    return whole > -(1L << 53) && whole < 1L << 53 ? Real(static_cast<double>(whole)) : wide(whole);
  }
  static Real wide(Width x);
  /// f(operands...) for an MPFR function f, rounded to nearest.
  template <class F, class... Operands>
  static Real of(F f, const Operands&... operands) {
    View result({});
    return from(result, f(result.number_, operands.get()..., MPFR_RNDN) != 0);
  }

  View get() const { return View(*this); }
  bool is_zero() const { return kind_ != Kind::mpfr && held() == 0; }
  bool is_nan() const { return kind_ != Kind::mpfr && std::isnan(held()); }
  bool is_finite() const { return kind_ == Kind::mpfr || std::isfinite(held()); }

  /// For values of 32 bits or fewer, whose own roundings are 2^28 times as large.
  void shorten() {
    if (kind_ == Kind::mpfr) cut_to_a_double();
    if (kind_ == Kind::exact) kind_ = Kind::shortened;
  }
  void lengthen() {
    if (kind_ == Kind::shortened) kind_ = Kind::exact;
  }

  /// The leading 64 bits: exact for every element of every dtype.
  Width approximate() const { return kind_ == Kind::mpfr ? leading_bits() : held(); }
  std::int64_t truncated() const {
    return std::abs(approximate()) < 0x1p53 && kind_ != Kind::mpfr
               ? static_cast<std::int64_t>(held())
               : mpfr_get_sj(get(), MPFR_RNDZ);
  }
  Real times_power_of_two(long exponent) const;
  /// Of a finite number that is not zero: the powers of two of its first and its last bit.
  long first_bit() const;
  long last_bit() const;
  /// How many bits it needs, which is 0 for zero and for what is not finite.
  long digits() const { return is_zero() || !is_finite() ? 0 : first_bit() - last_bit() + 1; }

  bool fits(const FloatFormat& format) const {
    if (is_zero() || !is_finite()) return true;
    const long first = first_bit();
    return first <= format.max_exponent &&
           last_bit() > std::max<long>(first, format.min_exponent) - format.digits;
  }
  /// The nearest value of the format, ties to even.
  Real rounded(const FloatFormat& format) const;

  friend Real operator+(const Real& a, const Real& b);
  friend Real operator-(const Real& a, const Real& b) { return a + -b; }
  friend Real operator*(const Real& a, const Real& b);
  friend Real operator/(const Real& a, const Real& b);
  friend Real operator-(Real a) {
    a.is_negative_ = !a.is_negative_;
    if (a.kind_ != Kind::mpfr) a.limbs_[0] ^= mp_limb_t{1} << 63;
    return a;
  }

 private:
  enum class Kind : std::uint8_t { exact, shortened, mpfr };

  double held() const { return std::bit_cast<double>(limbs_[0]); }
  Width leading_bits() const;
  void cut_to_a_double();
  static Real from(View& result, bool is_inexact);
  /// `nearest` is the double nearest to f(a, b), and `error` has the sign of what it lacks.
  static Real settled(double nearest, double error, const Real& a, const Real& b,
                      int (*f)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t));

  /// The double, or MPFR's significand. The sign and the exponent belong to the latter.
  std::array<mp_limb_t, 2> limbs_{};
  std::int32_t exponent_ = 0;
  bool is_negative_ = false;
  Kind kind_ = Kind::exact;
};

}  // namespace assay::reference
