#include <algorithm>

#include "assay/reference/allowances/hooks.hpp"
#include "assay/reference/ops/elementwise.hpp"
#include "assay/reference/ops/families.hpp"
#include "assay/reference/scalar/arithmetic.hpp"
#include "assay/reference/scalar/choices.hpp"
#include "assay/reference/scalar/functions.hpp"
#include "assay/reference/scalar/selection.hpp"

namespace assay::reference {
namespace {

Scalar alpha_of(const Call& call, DType dtype) {
  const DType given = call.array("alpha").dtype;
  require(category(given) <= std::max(category(dtype), Category::integer) &&
              (given != DType::boolean || dtype == given),
          "coefficient", "alpha is {}, which cannot scale {}", name(given), name(dtype));
  return coefficient(call, "alpha", dtype);
}

Array add(const Call& call) {
  const std::vector<Array> pair = operand_pair(call);
  const DType dtype = common_dtype(pair);
  require_dtype(dtype, Dtypes::any);
  const Scalar alpha = alpha_of(call, dtype);
  return combine_as_worked(pair, dtype, [&](Scalar a, Scalar b) { return a + alpha * b; });
}

Array sub(const Call& call) {
  const std::vector<Array> pair = operand_pair(call);
  const DType dtype = common_dtype(pair);
  for (const Array& operand : pair)
    require(operand.dtype != DType::boolean, "dtype", "it takes no bool");
  require_dtype(dtype, Dtypes::numeric);
  const Scalar alpha = alpha_of(call, dtype);
  return combine_as_worked(pair, dtype, [&](Scalar a, Scalar b) { return a - alpha * b; });
}

Array mul(const Call& call) {
  const std::vector<Array> pair = operand_pair(call);
  require_dtype(common_dtype(pair), Dtypes::any);
  return combine_as_worked(pair, common_dtype(pair), [](Scalar a, Scalar b) { return a * b; });
}

/// A negative power of an integer is truncated: 0, but for 1 and -1.
Scalar integer_power(Scalar base, Scalar exponent) {
  const std::int64_t n = exponent.integer();
  if (n < 0 && base.ball().is_zero()) throw Undefined("an integer division by zero");
  if (n < 0 && std::abs(base.centre()) != 1) return base.constant(0);
  auto square = static_cast<std::uint64_t>(base.integer());
  std::uint64_t power = 1;
  for (auto bits = static_cast<std::uint64_t>(n); bits != 0; bits >>= 1, square *= square) {
    if ((bits & 1) != 0) power *= square;
  }
  return wrapped(base.tape(), base.dtype(), power);
}

/// C makes (-inf)^0.5 infinite, though every finite negative base gives NaN.
Scalar inexact_power(Scalar base, Scalar exponent) {
  const bool out_of_domain =
      base.centre() == -unbounded && exponent.centre() != std::trunc(exponent.centre());
  return out_of_domain ? allow::nan_too(pow(base, exponent)) : pow(base, exponent);
}

Array power(const Call& call) {
  const std::vector<Array> pair = operand_pair(call);
  const DType dtype = common_dtype(pair);
  require(!pair[0].is_number || !pair[1].is_number, "pow.operands", "it needs a tensor");
  for (const Array& operand : pair) {
    if (operand.is_number && dtype == DType::boolean) throw NotModelled("a power of booleans");
    if (operand.is_number) specify_only_if_it_fits(operand, dtype);
  }
  require_dtype(dtype, Dtypes::numeric);
  if (is_inexact(dtype)) return combine_as_worked(pair, dtype, inexact_power);
  require(!pair[1].is_number || pair[1].elements.front().centre() >= 0, "pow.exponent",
          "an integer has no negative power");
  return combine(pair, dtype, integer_power);
}

template <Binary extreme>
Scalar ignoring_nan(Scalar a, Scalar b) {
  if (a.ball().is_nan()) return select_over(b, a);
  return b.ball().is_nan() ? select_over(a, b) : extreme(a, b);
}

Array log_of_added_exponentials(const Call& call) {
  const std::vector<Array> pair = operand_pair(call);
  require_dtype(common_dtype(pair), Dtypes::inexact);
  return on_claimed_branch(call, combine_as_worked(pair, common_dtype(pair), logaddexp));
}

/// 0 where a is 0 and b is a number, whatever log b is.
Scalar xlogy(Scalar a, Scalar b) {
  const Scalar product = a * log(b);
  // A hidden value may have been rounded to 0.
  if (a.tape().assumptions().conventions.hides_steps && a.ball().may_be_zero() &&
      !(b.centre() > 0 && b.ball().is_finite()) && !b.ball().is_nan())
    return one_of({a.constant(0), a.ball().is_zero() ? not_finite(a.dtype(), {&a, 1}) : product});
  const bool is_masked = a.ball().is_zero() && product.ball().is_nan() && !b.ball().is_nan();
  return is_masked ? select_over(a, product) : product;
}

/// The sign of NaN, and of a computed zero, is not promised.
Scalar copysign(Scalar a, Scalar b) {
  const Ball& sign = b.ball();
  if (sign.is_nan() || sign.may_be_zero() ||
      (sign.is_zero() && a.tape().assumptions().differentiates)) {
    return one_of({select_over(abs(a), b), select_over(-abs(a), b)});
  }
  return select_over(std::signbit(sign.centre) ? -abs(a) : abs(a), b);
}

/// Past 2^±8192 every product has overflowed or vanished, and the reference can still hold it.
Scalar times_power_of_two(Scalar a, Scalar b) {
  const bool is_vast = std::isfinite(b.centre()) && std::abs(b.centre()) > 8192;
  if (is_vast && (is_complex(b.dtype()) || b.tape().assumptions().differentiates))
    return unknown(a.dtype(), std::array{a, b});
  return a * exp2(is_vast ? b.constant(b.centre() > 0 ? 8192 : -8192) : b);
}

Results ldexp(const Call& call) {
  const Array exponent = call.array("other");
  require(
      !is_floating(call.input().dtype) || exponent.is_number || exponent.dtype != DType::boolean,
      "dtype", "the exponent is bool");
  return inexact_binary(Dtypes::any, times_power_of_two)(call);
}

}  // namespace

std::vector<Definition> binary_operators() {
  return {
      {"add", add},
      {"sub", sub},
      {"mul", mul},
      {"pow", power},
      {"atan2", inexact_binary(Dtypes::ordered, atan2)},
      {"hypot", inexact_binary(Dtypes::floating, hypot)},
      {"maximum", binary(Dtypes::ordered, maximum)},
      {"minimum", binary(Dtypes::ordered, minimum)},
      {"fmax", binary(Dtypes::ordered, ignoring_nan<maximum>)},
      {"fmin", binary(Dtypes::ordered, ignoring_nan<minimum>)},
      {"logaddexp", log_of_added_exponentials},
      {"xlogy", inexact_binary(Dtypes::ordered, xlogy)},
      {"copysign", inexact_binary(Dtypes::ordered, copysign)},
      {"ldexp", ldexp},
  };
}

}  // namespace assay::reference
