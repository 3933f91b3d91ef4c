#include "assay/reference/scalar/function.hpp"

#include <algorithm>

namespace assay::reference {
namespace {

/// The radius that covers f over the whole allowance of x. A ball that reaches out of the
/// domain has none.
Width carried_radius(const Function& f, const Ball& x) {
  if (x.is_exact()) return 0;
  if (x.allowance() > f.monotone_within) return unbounded;
  const Width middle = f.rough(x.centre);
  Width furthest = 0;
  for (const Width end : {x.centre - x.allowance(), x.centre + x.allowance()}) {
    const Width there = f.rough(end);
    if (there == middle || (std::isnan(there) && std::isnan(middle))) continue;
    if (!std::isfinite(there - middle)) return unbounded;
    furthest = std::max(furthest, std::abs(there - middle));
  }
  return furthest / radii_allowed;
}

/// n ulps are at most 2n·u, and the allowance is 4 radii.
Width own_roundoffs(const Function& f, const Conventions& conventions) {
  const auto declared = conventions.function_ulps.find(f.name);
  if (declared == conventions.function_ulps.end()) return f.roundoffs;
  return std::max(f.roundoffs, 2 * declared->second / radii_allowed);
}

}  // namespace

Scalar Function::operator()(Scalar x) const {
  Tape& tape = x.tape();
  const Precision& precision = tape.worked(x.dtype());
  Ball y = Ball::unknown();
  if (!x.ball().is_unknown()) {
    y = Real::of(precise, x.ball().re);
    y.radius = carried_radius(*this, x.ball());
    y.strained = x.ball().gives_excuse();
    // The limits at infinity, such as tanh(inf) = 1, are exact in every library.
    const Width own = own_roundoffs(*this, tape.assumptions().conventions);
    if (own > 0) y = x.ball().is_finite() ? with_error(y, own, precision) : rounded(y, precision);
  }
  return Scalar(&tape.record(y, x.dtype(), rule, {&x, 1}));
}

}  // namespace assay::reference
