#pragma once

#include <string_view>

#include "assay/reference/scalar/tape.hpp"

namespace assay::reference {

/// A function of one scalar, and how well libraries compute it.
struct Function {
  std::string_view name;
  int (*precise)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t);
  /// The same in few digits. It only measures how far the operand's error moves the result.
  Width (*rough)(Width);
  /// f'(x)·t, given x and y = f(x).
  Rule rule;
  /// Its own error, in unit roundoffs. Good libraries promise 4 ulps, which is 8u at most.
  Width roundoffs = 8;
  /// The widest allowance of x for which f is furthest from f(x) at one of the two ends.
  Width monotone_within = unbounded;

  Scalar operator()(Scalar x) const;
};

}  // namespace assay::reference
