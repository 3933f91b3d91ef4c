#include "assay/reference/ops/elementwise.hpp"
#include "assay/reference/ops/families.hpp"
#include "assay/reference/scalar/arithmetic.hpp"
#include "assay/reference/scalar/functions.hpp"
#include "assay/reference/scalar/selection.hpp"

namespace assay::reference {
namespace {

Array magnitude(const Call& call) {
  const Array x = call.input();
  require_dtype(x.dtype, Dtypes::numeric);
  return map(x, part_dtype(x.dtype), abs);
}

Array square(const Call& call) {
  const Array x = call.input();
  require_dtype(x.dtype, Dtypes::any);
  return map(cast(x, x.dtype == DType::boolean ? DType::i64 : x.dtype),
             [](Scalar a) { return a * a; });
}

/// log(p / (1 - p)), with p kept in [eps, 1 - eps].
Array logit(const Call& call) {
  require_dtype(call.input().dtype, Dtypes::ordered);
  Array p = cast(call.input(), inexact_dtype(call.tape, call.input().dtype));
  if (call.has("eps")) {
    const Scalar eps = coefficient(call, "eps", p.dtype);
    if (!(eps.centre() >= 0 && eps.centre() + eps.ball().allowance() < 0.5))
      throw NotModelled("an eps outside [0, 0.5)");
    p = map(p, [&](Scalar x) { return minimum(maximum(x, eps), 1.0 - eps); });
  }
  return map(p, [](Scalar x) { return log(x / (1.0 - x)); });
}

/// sin(πx) / πx. At 0 its series gives the value and the first three derivatives.
Scalar sinc(Scalar x) {
  const Scalar angle = pi() * x;
  if (x.ball().is_zero() && x.ball().is_exact()) return 1.0 - angle * angle / 6.0;
  // The quotient's slope has the relative error u/a². The series takes over where that is √u.
  const Width reach = angle.ball().magnitude() + angle.ball().allowance();
  if ((x.tape().assumptions().differentiates || angle.ball().may_be_zero()) &&
      std::pow(reach, 4) < x.tape().stored(x.dtype()).unit_roundoff)
    return sinc_series(angle);
  const Scalar y = sin(angle) / angle;
  if (!y.ball().is_finite() || !x.ball().im.is_zero() ||
      (!x.ball().is_zero() && x.ball().re.last_bit() < 0))
    return y;
  // At the other whole numbers it is 0, which a π of 128 bits misses.
  Ball zero(0);
  zero.radius = y.ball().radius;
  zero.slack = y.ball().slack;
  return Scalar(&x.tape().record_unrounded(zero, y.dtype(), passes_through, {&y, 1}));
}

Array round_to_decimals(const Call& call) {
  const Array x = call.input();
  const std::int64_t decimals = call.integer("decimals");
  require_dtype(x.dtype, decimals == 0 ? Dtypes::real_numeric : Dtypes::floating);
  if (decimals == 0) return map(x, round);
  const Real power = Real::of(mpfr_exp10, Real(std::abs(static_cast<double>(decimals))));
  if (power.approximate() > call.tape.worked(x.dtype).largest)
    throw NotModelled("more decimals than the dtype has range");
  const Scalar scale = x.constant(power);
  return map(x, [&](Scalar a) {
    return decimals > 0 ? round(a * scale) / scale : round(ieee_quotient(a, scale)) * scale;
  });
}

}  // namespace

std::vector<Definition> unary_operators() {
  return {
      {"abs", magnitude},
      {"neg", unary(Dtypes::numeric, [](Scalar x) { return -x; })},
      {"sign", unary(Dtypes::ordered, sign)},
      {"reciprocal", inexact_unary(Dtypes::any, [](Scalar x) { return 1.0 / x; })},
      {"square", square},
      {"sqrt", inexact_unary(Dtypes::any, sqrt)},
      {"rsqrt", inexact_unary(Dtypes::any, rsqrt)},
      {"exp", inexact_unary(Dtypes::any, exp)},
      {"exp2", inexact_unary(Dtypes::any, exp2)},
      {"expm1", inexact_unary(Dtypes::any, expm1)},
      {"log", inexact_unary(Dtypes::any, log)},
      {"log2", inexact_unary(Dtypes::any, log2)},
      {"log10", inexact_unary(Dtypes::any, log10)},
      {"log1p", inexact_unary(Dtypes::any, log1p)},
      {"sin", inexact_unary(Dtypes::any, sin)},
      {"cos", inexact_unary(Dtypes::any, cos)},
      {"tan", inexact_unary(Dtypes::any, tan)},
      {"asin", inexact_unary(Dtypes::any, asin)},
      {"acos", inexact_unary(Dtypes::any, acos)},
      {"atan", inexact_unary(Dtypes::any, atan)},
      {"sinh", inexact_unary(Dtypes::any, sinh)},
      {"cosh", inexact_unary(Dtypes::any, cosh)},
      {"tanh", inexact_unary(Dtypes::any, tanh)},
      {"asinh", inexact_unary(Dtypes::any, asinh)},
      {"acosh", inexact_unary(Dtypes::any, acosh)},
      {"atanh", inexact_unary(Dtypes::any, atanh)},
      {"erf", inexact_unary(Dtypes::ordered, erf)},
      {"erfc", inexact_unary(Dtypes::ordered, erfc)},
      {"erfinv", inexact_unary(Dtypes::ordered, erfinv)},
      {"lgamma", inexact_unary(Dtypes::ordered, lgamma)},
      {"digamma", inexact_unary(Dtypes::ordered, digamma)},
      {"i0", inexact_unary(Dtypes::ordered, i0)},
      {"sigmoid", inexact_unary(Dtypes::any, sigmoid)},
      {"logit", logit},
      {"sinc", inexact_unary(Dtypes::any, sinc)},
      {"floor", unary(Dtypes::real_numeric, floor)},
      {"ceil", unary(Dtypes::real_numeric, ceil)},
      {"round", round_to_decimals},
      {"trunc", unary(Dtypes::real_numeric, trunc)},
      {"frac", unary(Dtypes::floating, [](Scalar x) { return x - trunc(x); })},
  };
}

}  // namespace assay::reference
