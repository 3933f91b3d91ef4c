#include "assay/reference/scalar/choices.hpp"

#include <algorithm>

#include "assay/reference/scalar/arithmetic.hpp"

namespace assay::reference {
namespace {

Scalar any_share(Scalar y, std::size_t, Scalar t) {
  Ball share(0.5);
  share.slack = 0.5;
  return t * Scalar(&y.tape().record_unrounded(share, y.dtype()));
}

/// The first branch, widened to reach the others.
Ball around(const std::vector<Scalar>& branches) {
  Ball all = branches.front().ball();
  for (const Scalar branch : branches) {
    const Ball& each = branch.ball();
    if (each.is_unknown() || !each.is_finite()) return Ball::unknown();
    all.radius = std::max(all.radius, each.radius);
    all.slack =
        std::max(all.slack, Ball(each.re - all.re, each.im - all.im).magnitude() + each.slack);
  }
  return all;
}

}  // namespace

Scalar one_of(const std::vector<Scalar>& branches) {
  const Scalar first = branches.front();
  if (branches.size() == 1) return first;
  Tape& tape = first.tape();
  const bool is_ball = tape.assumptions().differentiates && is_inexact(first.dtype());
  Ball ball = is_ball ? around(branches) : first.ball();
  if (!is_ball) ball.radius = unbounded;
  Node& node = tape.record_unrounded(ball, first.dtype(), {any_share}, branches);
  node.is_choice = true;
  return Scalar(&node);
}

Scalar between(Scalar like, Width low, Width high) {
  const Width middle = (low + high) / 2;
  Ball ball(Real::wide(middle));
  ball.slack = high - middle;
  return Scalar(&like.tape().record_unrounded(ball, like.dtype()));
}

Scalar not_finite(DType dtype, std::span<const Scalar> sources) {
  const Scalar y = unknown(dtype, sources);
  Node& node = y.tape().record_unrounded(y.ball(), dtype, passes_through, {&y, 1});
  node.is_not_finite = !y.tape().assumptions().differentiates;
  return Scalar(&node);
}

bool is_special(Scalar x) {
  const Assumptions& assumed = x.tape().assumptions();
  return !assumed.differentiates && !assumed.conventions.hides_steps &&
         (x.node().is_not_finite || (!x.ball().is_finite() && !x.ball().is_unknown()));
}

}  // namespace assay::reference
