#include "assay/reference/scalar/casts.hpp"

#include "assay/reference/scalar/arithmetic.hpp"
#include "assay/reference/scalar/choices.hpp"

namespace assay::reference {
namespace {

Scalar record_cast(Scalar x, const Ball& ball, DType dtype) {
  if (!is_inexact(x.dtype())) return Scalar(&x.tape().record_unrounded(ball, dtype));
  return Scalar(&x.tape().record_unrounded(ball, dtype, passes_through, {&x, 1}));
}

Ball kept_parts(Scalar x, DType dtype) {
  Ball ball = x.ball();
  if (!is_complex(dtype)) ball.im = {};
  return ball;
}

Scalar to_integer(Scalar x, DType dtype) {
  if (x.ball().is_unknown() || (dtype == DType::boolean && x.ball().may_be_zero()))
    return unknown(dtype, {&x, 1});
  if (dtype == DType::boolean) return wrapped(x.tape(), dtype, x.ball().is_zero() ? 0 : 1);
  const auto [lowest, highest] = integer_range(dtype);
  const Width whole = std::trunc(x.centre());
  if (is_inexact(x.dtype()) && !(whole >= lowest && whole <= highest)) {
    throw Undefined("a cast of NaN, or of a number out of range, to an integer");
  }
  const Width reach = x.ball().allowance();
  if (x.tape().assumptions().conventions.hides_steps &&
      std::trunc(x.centre() - reach) != std::trunc(x.centre() + reach)) {
    const Width low = std::trunc(x.centre() - reach), high = std::trunc(x.centre() + reach);
    if (low < lowest || high > highest) return unknown(dtype, {&x, 1});
    const Scalar usual = wrapped(x.tape(), dtype, x.integer());
    return one_of({usual, between(usual, low, high)});
  }
  return wrapped(x.tape(), dtype, x.integer());
}

/// How far apart two roundings of one number are.
Width gap(const Real& a, const Real& b) {
  return a.is_nan() || a.approximate() == b.approximate()
             ? 0
             : std::abs(a.approximate() - b.approximate());
}

/// Rounds an exact value. A cast to 16 bits may pass through f32, and with `may_keep` stop there.
Scalar round_exactly(Scalar x, DType dtype, bool may_keep) {
  const Precision& stored = x.tape().stored(dtype);
  const Precision& worked = x.tape().worked(dtype);
  const Ball from = kept_parts(x, dtype);
  Ball to(from.re.rounded(stored.format), from.im.rounded(stored.format));
  for (const Real* part : {&from.re, &from.im}) {
    const Real direct = part->rounded(stored.format);
    const Real in_f32 = part->rounded(worked.format);
    if (x.tape().allows(Allowance::wider_operand))
      to.slack +=
          std::max(gap(direct, in_f32.rounded(stored.format)), may_keep ? gap(direct, in_f32) : 0);
    if (!stored.holds(direct)) to.slack += std::abs(direct.approximate());
  }
  return record_cast(x, x.tape().or_stand_in(to, dtype), dtype);
}

Scalar cast(Scalar x, DType dtype, bool may_keep) {
  if (x.dtype() == dtype) return x;
  if (!is_inexact(dtype)) return to_integer(x, dtype);
  // Past the range of 8 bits, some libraries saturate, and others give an infinity or NaN.
  if (is_8_bit_float(dtype) &&
      std::abs(x.centre()) + x.ball().allowance() > float_format(dtype).largest()) {
    const double largest = float_format(dtype).largest();
    std::vector ends{not_finite(dtype, {&x, 1}),
                     x.tape().constant(dtype, x.centre() < 0 ? -largest : largest)};
    if (!(std::abs(x.centre()) - x.ball().allowance() > largest)) ends.push_back(convert(x, dtype));
    return one_of(ends);
  }
  return x.ball().is_exact() ? round_exactly(x, dtype, may_keep) : convert(x, dtype);
}

}  // namespace

Scalar cast(Scalar x, DType dtype) { return cast(x, dtype, false); }

Scalar cast_or_keep(Scalar x, DType dtype) { return cast(x, dtype, true); }

Scalar as_worked_in(Scalar x, DType dtype) { return record_cast(x, x.ball(), dtype); }

Scalar convert(Scalar x, DType dtype) {
  if (x.dtype() == dtype) return x;
  const Precision& to = x.tape().stored(dtype);
  const Ball kept = kept_parts(x, dtype);
  if (!is_inexact(x.dtype())) return record_cast(x, rounded(kept, to), dtype);
  const Precision& from = x.tape().stored(x.dtype());
  if (to.unit_roundoff <= from.unit_roundoff && to.largest >= from.largest)
    return record_cast(x, kept, dtype);
  const bool is_lost = x.tape().distrusts_infinities() && may_overflow(kept, to);
  return record_cast(x, is_lost ? Ball::unknown() : rounded(kept, to), dtype);
}

}  // namespace assay::reference
