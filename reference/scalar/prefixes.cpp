#include "assay/reference/scalar/prefixes.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

#include "assay/reference/allowances/hooks.hpp"
#include "assay/reference/scalar/arithmetic.hpp"
#include "assay/reference/scalar/range_faults.hpp"

namespace assay::reference {
namespace {

/// t·y/x. A backward pass may form t·y first, and a forward one t/x.
Scalar by_division(Scalar y, Scalar x, Scalar t) {
  return allow::or_overflowed(allow::on_the_way(t * (y / x), [&] { return (t * y) / x; }),
                              [&] { return ieee_quotient(t, x) * y; });
}

/// Backward passes divide the product by a factor, unless that is zero. Even then their own
/// derivatives divide by the other factors, and round.
Scalar product_rule(Scalar y, std::size_t i, Scalar t) {
  const Ball& factor = y.operand(1).ball();
  if (i == 0) return t * y.operand(1);
  if (!factor.is_zero() && !factor.may_be_zero() && y.tape().allows(Allowance::product_by_division))
    return by_division(y, y.operand(1), t);
  return t * (y.operand(0) * allow::error(Allowance::product_by_division, y.constant(1),
                                          y.tape().worked(y.dtype()).unit_roundoff));
}

}  // namespace

std::vector<Scalar> running_sums(std::span<const Scalar> terms) {
  std::vector<Scalar> sums;
  if (terms.empty()) return sums;
  const DType dtype = terms.front().dtype();
  if (!is_inexact(dtype)) {
    std::partial_sum(terms.begin(), terms.end(), std::back_inserter(sums));
    return sums;
  }
  Tape& tape = terms.front().tape();
  RunningSum running;
  Scalar before = tape.constant(dtype, 0);
  for (const Scalar term : terms) {
    running.add(term.ball());
    before = with_partial_sums(tape.record(running.total(tape.accumulated(dtype)), dtype,
                                           passes_through, std::array{before, term}),
                               running);
    sums.push_back(before);
  }
  return sums;
}

std::vector<Scalar> running_products(std::span<const Scalar> factors) {
  std::vector<Scalar> products;
  if (factors.empty()) return products;
  const DType dtype = factors.front().dtype();
  if (!is_inexact(dtype)) {
    std::partial_sum(factors.begin(), factors.end(), std::back_inserter(products),
                     std::multiplies{});
    return products;
  }
  Tape& tape = factors.front().tape();
  Scalar before = tape.constant(dtype, 1);
  Width large = 1, small = 1;
  for (const Scalar factor : factors) {
    Scalar next = before * factor;
    // A product beyond even the range of the reference can come back, or meet a zero.
    if (!next.ball().is_finite() && before.ball().is_finite() && factor.ball().is_finite() &&
        tape.assumptions().range_fault == RangeFault::none)
      next = undetermined(next);
    before = with_rule(next, {product_rule}, std::array{before, factor});
    const Width size = factor.ball().magnitude() + factor.ball().slack;
    if (size > 0 && size < unbounded) (size > 1 ? large : small) *= size;
    products.push_back(with_partial_products(before, large, small));
  }
  return products;
}

}  // namespace assay::reference
