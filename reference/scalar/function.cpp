#include "assay/reference/scalar/function.hpp"

#include <algorithm>

#include "assay/reference/scalar/choices.hpp"

namespace assay::reference {
namespace {

/// The radius that covers f over the whole allowance of x. Within one radian, even a periodic f is
/// furthest from f(x) at one of the ends. A ball that reaches out of the domain has no radius.
Width carried_radius(const Function& f, const Ball& x) {
  if (x.is_exact()) return 0;
  if (f.swing > 0 && x.allowance() > 1) return f.swing / radii_allowed;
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

/// Where f rounds to 24 digits or fewer, an f64 is true enough: it is within 2^-52 of f(x), a 2^-28
/// part of one rounding. Cutting x to 64 bits moves it by less than that part of its own radius.
/// The law autograd/fast-scalars holds it to MPFR's value.
Real true_value(const Function& f, const Ball& x, bool may_be_short) {
  if (f.precise == nullptr) return Real::wide(f.rough(x.centre));
  const bool is_short = x.re.digits() <= 64 || x.radius > 0x1p-32L * std::abs(x.centre);
  if (may_be_short && f.roundoffs > 0 && is_short) {
    if (const auto y = static_cast<double>(f.rough(x.centre)); std::isnormal(y)) return y;
  }
  return Real::of(f.precise, x.re);
}

Ball of_real(const Function& f, const Ball& x, bool may_be_short) {
  Ball y = true_value(f, x, may_be_short);
  y.radius = carried_radius(f, x);
  return y;
}

/// An analytic f moves as far in every direction. Two opposite corners of the square around the
/// disc measure that, and lie on both sides of any cut through it, since cuts run along the axes.
Ball of_complex(const Function& f, Scalar z) {
  const Ball& x = z.ball();
  Width reach = x.allowance();
  // A wider disc could hold a pole, or much of a period.
  if (!x.is_finite() || reach > 0.25) return Ball::unknown();
  // The sign of a computed zero is not promised, so it may fall on either side.
  if (!z.node().is_input && x.re.is_zero() != x.im.is_zero())
    reach += z.tape().worked(z.dtype()).quantum;
  const Complex middle = f.of_complex({x.re, x.im});
  Ball y(middle.re, middle.im);
  if (!y.is_finite()) return Ball::unknown();
  if (reach == 0) return y;
  const auto change_at = [&](Width re, Width im) {
    const Complex there = f.of_complex({x.re + Real::wide(re), x.im + Real::wide(im)});
    const Ball change(there.re - y.re, there.im - y.im);
    return change.is_finite() ? change.magnitude() : unbounded;
  };
  const Width down = change_at(-reach, -reach), up = change_at(reach, reach);
  Width most = std::max(down, up);
  // Beyond a cut, f may be furthest at either corner.
  if (most > 2 * std::min(down, up))
    most = std::max({most, change_at(-reach, reach), change_at(reach, -reach)});
  y.radius = std::max(y.radius, most / radii_allowed);
  return y;
}

/// A complex function is not finite at a pole, at NaN, or at an infinity where it has no limit.
bool is_singular(const Function& f, Scalar z) {
  const Ball& x = z.ball();
  if (!x.is_exact() || z.tape().assumptions().differentiates) return false;
  if (x.is_finite()) {
    // The poles that a float can hit are 0, ±1 and ±i.
    if (!x.is_zero() && x.magnitude() != 1) return false;
    const Complex y = f.of_complex({x.re, x.im});
    return std::isinf(y.re.approximate()) || std::isinf(y.im.approximate());
  }
  constexpr std::array<std::string_view, 6> bounded{"exp", "expm1", "tan", "tanh", "atan", "atanh"};
  const bool is_infinite = std::isinf(x.centre) || std::isinf(x.im.approximate());
  return is_special(z) && !(is_infinite && std::ranges::count(bounded, f.name) > 0);
}

}  // namespace

Ball with_function_error(const Ball& y, std::string_view name, Width roundoffs, Scalar like) {
  const Precision& worked = like.tape().worked(like.dtype());
  const auto& errors = like.tape().assumptions().conventions.function_errors;
  if (const auto error = errors.find(name); error != errors.end())
    return widened(with_error(y, roundoffs, worked), error->second / radii_allowed, worked, true);
  if (roundoffs == 0 || (y.is_zero() && y.is_exact())) return y;
  if (!like.tape().allows(Allowance::library_functions)) roundoffs = 1;
  const auto& declared = like.tape().assumptions().conventions.function_ulps;
  // n ulps are at most 2n·u, and the allowance is 4 radii.
  if (const auto ulps = declared.find(name); ulps != declared.end()) {
    roundoffs = std::max(roundoffs, 2 * ulps->second / radii_allowed);
  }
  return with_error(y, roundoffs, worked);
}

Scalar Function::operator()(Scalar x) const {
  if (is_complex(x.dtype()) && is_singular(*this, x)) return not_finite(x.dtype(), {&x, 1});
  Ball y = Ball::unknown();
  if (!x.ball().is_unknown()) {
    y = is_complex(x.dtype()) ? reference::of_complex(*this, x)
                              : of_real(*this, x.ball(), x.tape().shortens(x.dtype()));
    // The limits at infinity, such as tanh(inf) = 1, are exact in every library.
    y = x.ball().is_finite()
            ? with_function_error(y, name, is_complex(x.dtype()) ? 8 : roundoffs, x)
            : rounded(y, x.tape().worked(x.dtype()));
  }
  return Scalar(&x.tape().record(y, x.dtype(), rule, {&x, 1}));
}

}  // namespace assay::reference
