#include "assay/reference/scalar/range_faults.hpp"

#include <algorithm>
#include <cmath>
#include "assay/reference/scalar/arithmetic.hpp"

namespace assay::reference {
namespace {

RangeFault fault_of(const Node& node) { return node.tape->assumptions().range_fault; }

bool reorders(RangeFault fault) {
  return fault == RangeFault::overflows_up || fault == RangeFault::overflows_down;
}

/// Complex arithmetic on infinities has no agreed value.
void overflow(Node& node, Width sign, Overflow where) {
  node.ball =
      is_complex(node.dtype) ? Ball::unknown() : Ball(Real::wide(std::copysign(unbounded, sign)));
  node.overflow = std::max(node.overflow, where);
}

/// Anywhere from the value to zero, or zero itself.
void flush(Node& node) {
  Ball& ball = node.ball;
  node.has_underflowed = true;
  if (fault_of(node) == RangeFault::flushes_all) ball = Ball(ball.re * 0);
  if (fault_of(node) != RangeFault::flushes_some || ball.slack >= ball.magnitude()) return;
  ball = moved(ball, -ball.centre / 2, -ball.im.approximate() / 2);
  ball.slack += ball.magnitude();
}

}  // namespace

void suffer_range_fault(Node& node) {
  const bool only_copies = node.operands.size() == 1 && node.rule.is_linear;
  for (const Scalar operand : node.operands) {
    node.has_underflowed |= operand.node().has_underflowed;
    const Overflow before = operand.node().overflow;
    if (before != Overflow::none)
      node.overflow = std::max(node.overflow, only_copies ? before : Overflow::earlier);
  }
  const Ball& ball = node.ball;
  if (!is_inexact(node.dtype) || ball.is_unknown()) return;
  if (!ball.is_finite()) {
    // Past even the range of the reference.
    const auto is_finite = [](Scalar x) { return x.ball().is_finite(); };
    const bool has_grown =
        !node.operands.empty() && std::ranges::all_of(node.operands, is_finite) &&
        std::ranges::any_of(node.operands, [](Scalar x) { return x.ball().magnitude() > 1; }) &&
        std::ranges::none_of(node.operands, [](Scalar x) { return x.ball().is_zero(); });
    if (has_grown && !ball.is_nan()) node.overflow = std::max(node.overflow, Overflow::here);
    return;
  }
  const RangeFault fault = fault_of(node);
  const Precision& range = node.tape->carried(node.dtype);
  const Width size = ball.magnitude() + (reorders(fault) ? ball.allowance() : 0);
  if (fault >= RangeFault::overflows && size > range.largest)
    overflow(node, ball.centre, Overflow::here);
  // No hardware flushes f16, whose subnormals are normal in the f32 that works on them.
  if (size > 0 && size < node.tape->worked(node.dtype).smallest_normal) flush(node);
}

Scalar with_partial_sums(Node& node, const RunningSum& sum) {
  const Width rise = is_complex(node.dtype) ? sum.reach() : sum.rise();
  node.tape->note_size(std::max(rise, sum.fall()), node.dtype);
  if (!reorders(fault_of(node))) return Scalar(&node);
  const Width largest = node.tape->carried(node.dtype).largest;
  // The reach leaves out terms that have overflowed already.
  const Width infinity =
      node.overflow != Overflow::none && std::isinf(node.ball.centre) ? node.ball.centre : 0;
  const bool rises = rise > largest || infinity > 0, falls = sum.fall() > largest || infinity < 0;
  if (infinity != 0 && !(rises && falls)) return Scalar(&node);
  if (rises && (fault_of(node) == RangeFault::overflows_up || !falls)) {
    overflow(node, 1, Overflow::earlier);
  } else if (falls) {
    overflow(node, -1, Overflow::earlier);
  }
  return Scalar(&node);
}

Scalar with_partial_products(Scalar product, Width large, Width small) {
  Tape& tape = product.tape();
  tape.note_size(std::min(large, std::numeric_limits<Width>::max()), product.dtype());
  tape.note_size(std::max(small, std::numeric_limits<Width>::min()), product.dtype());
  if (fault_of(product.node()) == RangeFault::none) return product;
  Node& node =
      tape.record_unrounded(product.ball(), product.dtype(), passes_through, {&product, 1});
  const Precision& range = tape.carried(node.dtype);
  if (reorders(fault_of(node)) && large > range.largest)
    overflow(node, node.ball.centre, Overflow::earlier);
  if (small < range.smallest_normal && node.ball.is_finite()) {
    node.has_underflowed = true;
    // A subnormal may have been rounded up too, so it lies between 0 and twice the product.
    if (Ball& ball = node.ball;
        fault_of(node) == RangeFault::flushes_some && ball.magnitude() > 0) {
      const Width growth = large * small / ball.magnitude() - 1;
      ball = moved(ball, growth * ball.centre, growth * ball.im.approximate());
      ball.slack = std::max(ball.slack, ball.magnitude());
    }
    if (fault_of(node) == RangeFault::flushes_all) flush(node);
  }
  return Scalar(&node);
}

}  // namespace assay::reference
