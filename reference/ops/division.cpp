#include "assay/reference/allowances/hooks.hpp"
#include "assay/reference/ops/elementwise.hpp"
#include "assay/reference/ops/families.hpp"
#include "assay/reference/scalar/arithmetic.hpp"
#include "assay/reference/scalar/choices.hpp"
#include "assay/reference/scalar/functions.hpp"

namespace assay::reference {
namespace {

/// The true quotient of two integers, rounded to a whole number by an MPFR function.
template <class Rounding>
Scalar integer_quotient(Scalar a, Scalar b, Rounding rounding) {
  if (b.ball().is_zero()) throw Undefined("an integer division by zero");
  const Width whole = Real::of(rounding, a.ball().re / b.ball().re).approximate();
  const Scalar magnitude =
      wrapped(a.tape(), a.dtype(), static_cast<std::uint64_t>(std::abs(whole)));
  return whole < 0 ? -magnitude : magnitude;
}

Scalar truncated_quotient(Scalar a, Scalar b) {
  return is_inexact(a.dtype()) ? trunc(ieee_quotient(a, b))
                               : integer_quotient(a, b, mpfr_rint_trunc);
}

Scalar floored_quotient(Scalar a, Scalar b) {
  if (!is_inexact(a.dtype())) return integer_quotient(a, b, mpfr_rint_floor);
  // Python's formula, (a - fmod(a, b)) / b, is NaN for an infinite a.
  const Scalar whole = floor(ieee_quotient(a, b));
  return a.ball().is_finite() ? whole : allow::nan_too(whole);
}

Array div(const Call& call) {
  const std::vector<Array> pair = operand_pair(call);
  const DType dtype = common_dtype(pair);
  const std::string_view mode = call.choice("rounding_mode");
  require_dtype(dtype, mode.empty() ? Dtypes::any : Dtypes::real_numeric);
  if (mode.empty())
    return combine_as_worked(pair, is_inexact(dtype) ? dtype : default_float(call.tape),
                             [](Scalar a, Scalar b) { return a / b; });
  return combine_as_worked(pair, dtype, mode == "floor" ? floored_quotient : truncated_quotient);
}

Scalar truncated_rest(Scalar a, Scalar b) {
  return is_inexact(a.dtype()) ? fmod(a, b) : a - b * truncated_quotient(a, b);
}

/// The rest with the sign of the divisor.
Scalar floored_rest(Scalar a, Scalar b) {
  const Scalar rest = truncated_rest(a, b);
  if (rest.node().is_choice) {
    const Scalar one = rest.operand(0), other = rest.operand(1);
    return (a.centre() < 0) == (b.centre() < 0) && !a.ball().may_be_zero()
               ? rest
               : one_of({one + b, other + b, one, other});
  }
  if (rest.ball().may_be_zero()) {
    return a.tape().assumptions().differentiates ? unknown(a.dtype(), std::array{a, b})
                                                 : one_of({rest, rest + b});
  }
  if (rest.centre() != 0) return (rest.centre() < 0) == (b.centre() < 0) ? rest : rest + b;
  return rest;
}

Array floor_divide(const Call& call) {
  const std::vector<Array> pair = operand_pair(call);
  require_dtype(common_dtype(pair), Dtypes::real_numeric);
  return combine_as_worked(pair, common_dtype(pair), floored_quotient);
}

}  // namespace

std::vector<Definition> division_operators() {
  return {
      {"div", div},
      {"floor_divide", floor_divide},
      {"fmod", binary(Dtypes::real_numeric, truncated_rest)},
      {"remainder", binary(Dtypes::real_numeric, floored_rest)},
  };
}

}  // namespace assay::reference
