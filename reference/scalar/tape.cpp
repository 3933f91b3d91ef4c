#include "assay/reference/scalar/tape.hpp"

#include <algorithm>
#include <type_traits>
#include "assay/reference/scalar/range_faults.hpp"
#include "assay/reference/work.hpp"

namespace assay::reference {
namespace {

constexpr std::array real_dtypes{DType::f16, DType::bf16,   DType::f32,
                                 DType::f64, DType::f8e4m3, DType::f8e5m2};

std::size_t place_of(DType dtype) {
  return std::ranges::find(real_dtypes, part_dtype(dtype)) - real_dtypes.begin();
}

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
  std::ranges::transform(real_dtypes, precisions_.begin(), [&](DType dtype) {
    Precision precision = Precision::of(dtype, assumptions_.conventions.flushes_subnormals);
    precision.allowances = allowances;
    precision.noise = noise_ ? &*noise_ : nullptr;
    return precision;
  });
  std::ranges::transform(real_dtypes, worked_.begin(), [&](DType dtype) {
    Precision precision = stored(dtype == DType::f64 ? dtype : DType::f32);
    precision.format.digits = std::min(precision.format.digits, assumptions_.most_digits);
    precision.unit_roundoff = precision.format.unit_roundoff();
    return precision;
  });
}

const Precision& Tape::stored(DType dtype) const { return precisions_.at(place_of(dtype)); }

const Precision& Tape::worked(DType dtype) const { return worked_.at(place_of(dtype)); }

const Precision& Tape::accumulated(DType dtype) const {
  return assumptions_.conventions.accumulates_in_16_bits ? stored(dtype) : worked(dtype);
}

Scalar Tape::input(DType dtype, const Number& value) {
  Ball ball = ball_of(value);
  if (is_inexact(dtype)) {
    const Precision& range = stored(dtype);
    for (const Width part : {ball.centre, ball.im.approximate()}) {
      if (range.flushes && std::abs(part) < range.smallest_normal) ball.slack += std::abs(part);
    }
  }
  Node& node = record_unrounded(or_stand_in(ball, dtype), dtype);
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
  Precision precision = stored(dtype);
  precision.weight = (assumptions_.differentiates ? 2 : 1) / radii_allowed;
  const Ball kept = is_16_bit_float(part_dtype(dtype)) ? rounded(ball, precision) : ball;
  // A sum that falls past the lowest number is a mask, whether or not it has become -inf.
  const bool is_mask = rule.is_linear && is_floating(dtype) && kept.centre < 0;
  const bool is_lost = distrusts_infinities() && !is_mask && may_overflow(kept, precision);
  return record_unrounded(is_lost ? Ball::unknown() : kept, dtype, rule, operands);
}

Node& Tape::record_unrounded(const Ball& ball, DType dtype, Rule rule,
                             std::span<const Scalar> operands) {
  static_assert(std::is_trivially_destructible_v<Node>, "the arena runs no destructors");
  if (std::ssize(nodes_) >= work_limit_) throw TooMuchWork();
  std::pmr::polymorphic_allocator<> allocator(&arena_);
  auto* kept = operands.empty() ? nullptr : allocator.allocate_object<Scalar>(operands.size());
  std::uninitialized_copy(operands.begin(), operands.end(), kept);
  Node* node = new (allocator.allocate_object<Node>())
      Node{ball, dtype, this, size(), rule, {kept, operands.size()}};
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
