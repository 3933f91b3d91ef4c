#include "assay/reference/scalar/prefixes.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

#include "assay/reference/scalar/arithmetic.hpp"

namespace assay::reference {
namespace {

/// Backward passes divide the product by a factor, unless that is zero. Even then their own
/// derivatives divide by the other factors, and round.
Scalar product_rule(Scalar y, std::size_t i, Scalar t) {
  const Ball& factor = y.operand(1).ball();
  if (i == 0) return t * y.operand(1);
  if (!factor.is_zero() && !factor.may_be_zero()) return t * (y / y.operand(1));
  return t * (y.operand(0) * widened(y.constant(1), y.tape().worked(y.dtype()).unit_roundoff));
}

/// Whether the large factors alone, or the small ones alone, multiply out of the normal range.
bool can_leave_range(std::span<const Scalar> factors) {
  Width large = 1, small = 1;
  const Precision& range = factors.front().tape().carried(factors.front().dtype());
  return std::ranges::any_of(factors, [&](Scalar factor) {
    const Width size = factor.ball().magnitude();
    if (size > 0 && size < unbounded) (size > 1 ? large : small) *= size;
    return range.leaves_normal_range(large) || range.leaves_normal_range(small);
  });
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
    before = Scalar(&tape.record(running.total(tape.accumulated(dtype)), dtype, passes_through,
                                 std::array{before, term}));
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
  Ball one(1);
  one.strained = can_leave_range(factors);
  if (one.strained && tape.assumptions().rounds_every_primitive) one = Ball::unknown();
  Scalar before(&tape.record_unrounded(one, dtype));
  for (const Scalar factor : factors) {
    Ball ball = (before * factor).ball();
    // A product beyond even the range of the reference can come back, or meet a zero.
    if (!ball.is_finite() && before.ball().is_finite() && factor.ball().is_finite())
      ball = Ball::unknown();
    before =
        Scalar(&tape.record_unrounded(ball, dtype, {product_rule}, std::array{before, factor}));
    products.push_back(before);
  }
  return products;
}

}  // namespace assay::reference
