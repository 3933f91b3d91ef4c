#include "assay/reference/scalar/tape.hpp"

#include <algorithm>
#include <type_traits>
#include "assay/reference/scalar/range_faults.hpp"
#include "assay/reference/work.hpp"

namespace assay::reference {
namespace {

Ball ball_of(const Number& value) {
  if (const auto* whole = std::get_if<std::int64_t>(&value)) return Real::integer(*whole);
  const std::complex<double> z = as_complex(value);
  return category(value) == Category::complex ? Ball(z.real(), z.imag()) : Ball(z.real());
}

}  // namespace

Tape::Tape(Assumptions assumptions)
    : assumptions_(std::move(assumptions)), work_limit_(work_limit()) {
  if (assumptions_.noise) noise_.emplace(*assumptions_.noise);
  const Allowances allowances(assumptions_.conventions);
  static const auto usual = [] {
    std::array<std::array<Precision, real_dtypes.size()>, 2> both{};
    for (const bool flushes : {false, true})
      std::ranges::transform(real_dtypes, both[flushes].begin(),
                             [&](DType dtype) { return Precision::of(dtype, flushes); });
    return both;
  }();
  precisions_ = usual[assumptions_.conventions.flushes_subnormals];
  for (Precision& precision : precisions_) {
    precision.allowances = allowances;
    precision.noise = noise_ ? &*noise_ : nullptr;
  }
  std::ranges::transform(real_dtypes, worked_.begin(), [&](DType dtype) {
    Precision precision = stored(dtype == DType::f64 ? dtype : DType::f32);
    if (assumptions_.most_digits >= precision.format.digits) return precision;
    precision.format.digits = assumptions_.most_digits;
    precision.unit_roundoff = precision.format.unit_roundoff();
    return precision;
  });
}

const Precision& Tape::accumulated(DType dtype) const {
  return assumptions_.conventions.accumulates_in_16_bits ? stored(dtype) : worked(dtype);
}

Scalar Tape::input(DType dtype, const Number& value) {
  Ball ball = ball_of(value);
  if (is_inexact(dtype) && assumptions_.conventions.flushes_subnormals) {
    const Precision& range = stored(dtype);
    for (const Width part : {ball.centre, ball.im.approximate()}) {
      if (std::abs(part) < range.smallest_normal) ball.slack += std::abs(part);
    }
  }
  if (!ball.is_finite()) ball = or_stand_in(ball, dtype);
  Node& node = record_unrounded(ball, dtype);
  node.is_input = true;
  return Scalar(&node);
}

Ball Tape::or_stand_in(const Ball& x, DType dtype) {
  const Infinities infinities = assumptions_.infinities;
  if (infinities == Infinities::as_they_are || !is_floating(dtype) || !std::isinf(x.centre))
    return x;
  // Stand-ins differ, so that inf - inf finds no limit. They have a radius, so that fmod finds
  // none.
  const double count = ++stand_ins_;
  const Real factor = infinities == Infinities::huge_and_rising ? 1 + count : 1 + 1 / count / 3;
  Ball huge((x.centre > 0 ? factor : -factor).times_power_of_two(2500));
  huge.radius = 0x1p-10;
  return huge;
}

Scalar Tape::constant(DType dtype, const Real& value) {
  if (!is_inexact(dtype)) return Scalar(&record_unrounded(value, dtype));
  return Scalar(&record(rounded(value, worked(dtype)), dtype));
}

Node& Tape::record(const Ball& ball, DType dtype, Rule rule, std::span<const Scalar> operands) {
  if (!is_stepwise() || !is_inexact(dtype)) return record_unrounded(ball, dtype, rule, operands);
  // A derivative is allowed twice the worst case of its 16-bit roundings, and a value once.
  const Precision& precision = stored(dtype);
  const Width weight = (assumptions_.differentiates ? 2 : 1) / radii_allowed;
  const auto keep = [&](const Ball& kept) -> Node& {
    // A sum that falls past the lowest number is a mask, whether or not it has become -inf.
    const bool is_mask = rule.is_linear && is_floating(dtype) && kept.centre < 0;
    const bool is_lost = distrusts_infinities() && !is_mask && may_overflow(kept, precision);
    return is_lost ? record_unrounded(Ball::unknown(), dtype, rule, operands)
                   : record_unrounded(kept, dtype, rule, operands);
  };
  return is_16_bit_float(part_dtype(dtype)) ? keep(rounded(ball, precision, weight)) : keep(ball);
}

Node& Tape::record_unrounded(const Ball& ball, DType dtype, Rule rule,
                             std::span<const Scalar> operands) {
  if (std::ssize(nodes_) >= work_limit_) throw TooMuchWork();
  auto* kept = operands.empty() ? nullptr : arena_.room_for<Scalar>(operands.size());
  std::uninitialized_copy(operands.begin(), operands.end(), kept);
  Node* node =
      new (arena_.room_for<Node>(1)) Node{ball, dtype, this, size(), rule, {kept, operands.size()}};
  for (Real* part : {&node->ball.re, &node->ball.im})
    shortens(dtype) ? part->shorten() : part->lengthen();
  if (is_inexact(dtype) && !has_left_range_) {
    const Width size = ball.magnitude();
    note_size(size > 1 ? size + ball.allowance() : size, dtype);
  }
  if (distrusts_infinities() && !ball.is_finite()) {
    const bool is_mask =
        is_floating(dtype) && ball.centre == -unbounded && (operands.empty() || rule.is_linear);
    if (!is_mask) node->ball.radius = unbounded;
  }
  if (assumptions_.range_fault != RangeFault::none) suffer_range_fault(*node);
  nodes_.push_back(node);
  return *node;
}

}  // namespace assay::reference
