#include "assay/reference/allowances/hooks.hpp"
#include "assay/reference/array/axes.hpp"
#include "assay/reference/ops/elementwise.hpp"
#include "assay/reference/ops/families.hpp"
#include "assay/reference/scalar/arithmetic.hpp"
#include "assay/reference/scalar/functions.hpp"
#include "assay/reference/scalar/prefixes.hpp"

namespace assay::reference {
namespace {

Formula running(Line (*prefixes)(Scalars)) {
  return [=](const Call& call) {
    const Array x = cast_or_keep(call.input(), call.dtype_or(total_dtype(call.input().dtype)));
    require_dtype(x.dtype, Dtypes::numeric);
    return map_lines(x, axis_of(call.integer("dim"), x.rank()), prefixes);
  };
}

Line running_log_sums(Scalars line) {
  const auto entering = [](Scalar x) { return allow::rounded_output(x, x.ball().magnitude()); };
  // The first is m + log(exp(x - m)) with m = x.
  const Scalar first = entering(line.front()), shift = fixed(first);
  // A complex product with an infinity would put NaN into the other part.
  Line sums{first.ball().is_finite()    ? shift + log(exp(first - shift))
            : is_complex(first.dtype()) ? unknown(first.dtype(), std::array{first})
                                        : 1.0 * first};
  constexpr Rule rule{[](Scalar y, std::size_t i, Scalar t) { return t * exp(y.operand(i) - y); }};
  for (const Scalar x : line.subspan(1)) {
    const std::array operands{sums.back(), entering(x)};
    sums.push_back(with_rule(logaddexp(operands[0], operands[1]), rule, operands));
  }
  return sums;
}

Array logcumsumexp(const Call& call) {
  const Array x = call.input();
  require_dtype(x.dtype, Dtypes::inexact);
  return on_claimed_branch(call,
                           map_lines(x, axis_of(call.integer("dim"), x.rank()), running_log_sums));
}

}  // namespace

std::vector<Definition> scan_operators() {
  return {{"cumsum", running(running_sums)},
          {"cumprod", running(running_products)},
          {"logcumsumexp", logcumsumexp}};
}

}  // namespace assay::reference
