#pragma once

#include <string_view>

#include "assay/reference/scalar/complex_formulas.hpp"
#include "assay/reference/scalar/tape.hpp"

namespace assay::reference {

/// A function of one scalar, and how well libraries compute it.
struct Function {
  std::string_view name;
  /// Null if `rough` is all there is, which then errs by far less than an f64 does.
  int (*precise)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t);
  /// The same in 64 digits. It measures how far the operand's error moves the result, and gives
  /// the value itself in dtypes of 32 bits or fewer.
  Width (*rough)(Width);
  /// Null if it takes no complex number.
  Complex (*of_complex)(const Complex&);
  /// f'(x)·t, given x and y = f(x).
  Rule rule;
  /// Its own error, in unit roundoffs. Good libraries promise 4 ulps, which is 8u at most.
  Width roundoffs = 8;
  /// For a periodic function, the most that two of its values differ by.
  Width swing = 0;

  Scalar operator()(Scalar x) const;
};

/// `y`, the true value of a library function, with that function's own error added.
Ball with_function_error(const Ball& y, std::string_view name, Width roundoffs, Scalar like);

/// The rule that multiplies by `slope(x, y)`.
template <auto slope>
inline constexpr Rule times{
    [](Scalar y, std::size_t, Scalar t) { return t * slope(y.operand(0), y); }};
/// The rule that divides by `run(x, y)`.
template <auto run>
inline constexpr Rule over{
    [](Scalar y, std::size_t, Scalar t) { return t / run(y.operand(0), y); }};

}  // namespace assay::reference
