#include "assay/reference/scalar/selection.hpp"

#include <algorithm>

#include "assay/reference/allowances/hooks.hpp"
#include "assay/reference/scalar/arithmetic.hpp"

namespace assay::reference {
namespace {

Scalar carry(Scalar y, std::size_t i, Scalar t) {
  if (i >= y.node().candidates) return 0.0 * t;
  // An element that ties with itself gets t in two halves, which are added up with other terms.
  if (y.node().candidates == 1 && y.node().operands.size() > 1 &&
      y.node().operands.back().is(y.operand(0)))
    return allow::rounding(Allowance::distributed_terms, t);
  if (y.node().candidates == 1) return t;
  Ball share(0.5);
  share.slack = 0.5;
  return t * Scalar(&y.tape().record_unrounded(share, y.dtype()));
}

/// `operands` holds the winner, then those tied with it, then the rest.
Scalar record_selection(std::span<const Scalar> operands, std::size_t candidates) {
  const Scalar winner = operands.front();
  Ball ball = winner.ball();
  for (const Scalar tied : operands.first(candidates)) {
    ball.radius = std::max(ball.radius, tied.ball().radius);
    ball.slack = std::max(ball.slack, tied.ball().slack);
  }
  Node& node = winner.tape().record_unrounded(ball, winner.dtype(), {carry}, operands);
  node.candidates = candidates;
  return Scalar(&node);
}

Scalar extreme(std::span<const Scalar> xs, Width direction) {
  Scalar best = xs.front();
  for (const Scalar x : xs) {
    if (x.ball().is_nan() || direction * x.centre() > direction * best.centre()) best = x;
  }
  return select_among(best, xs);
}

}  // namespace

bool may_tie(Scalar a, Scalar b) {
  const Width reach = a.ball().allowance() + b.ball().allowance();
  return a.centre() == b.centre() || std::abs(a.centre() - b.centre()) <= reach ||
         !(reach < unbounded);
}

Scalar select_among(Scalar winner, std::span<const Scalar> rivals) {
  std::vector<Scalar> operands{winner};
  for (const Scalar rival : rivals) {
    if (!rival.is(winner) && may_tie(winner, rival)) operands.push_back(rival);
  }
  const std::size_t candidates = operands.size();
  for (const Scalar rival : rivals) {
    if (!rival.is(winner) && !may_tie(winner, rival)) operands.push_back(rival);
  }
  if (std::ranges::count_if(rivals, [&](Scalar rival) { return rival.is(winner); }) > 1)
    operands.push_back(winner);
  return record_selection(operands, candidates);
}

Scalar select_over(Scalar winner, Scalar ignored) {
  return record_selection(std::array{winner, ignored}, 1);
}

Scalar largest(std::span<const Scalar> xs) { return extreme(xs, 1); }
Scalar smallest(std::span<const Scalar> xs) { return extreme(xs, -1); }

}  // namespace assay::reference
