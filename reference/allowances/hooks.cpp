#include "assay/reference/allowances/hooks.hpp"

#include <algorithm>
#include <cmath>

#include "assay/reference/scalar/arithmetic.hpp"
#include "assay/reference/scalar/functions.hpp"
#include "assay/reference/scalar/parts.hpp"
#include "assay/reference/scalar/sums.hpp"

namespace assay::reference::allow {
namespace {

RunningSum running_sum(std::span<const Scalar> terms) {
  RunningSum running(terms.size());
  for (const Scalar term : terms) running.add(term.ball());
  return running;
}

/// u between primitives. A 16-bit rounding in a derivative counts half, as it does on the tape.
Width roundoff_of(Scalar x) {
  const Width u = x.tape().carried(x.dtype()).unit_roundoff;
  return u > x.tape().worked(x.dtype()).unit_roundoff ? u / 2 : u;
}

}  // namespace

Scalar error(Allowance allowance, Scalar x, Width extra) {
  Tape& tape = x.tape();
  if (extra == 0 || !tape.allows(allowance)) return x;
  return Scalar(&tape.record_unrounded(widened(x.ball(), extra, tape.worked(x.dtype())), x.dtype(),
                                       passes_through, {&x, 1}));
}

Scalar rounding(Allowance allowance, Scalar x, Width roundings) {
  return x.ball().is_finite()
             ? error(allowance, x, roundings * roundoff_of(x) * x.ball().magnitude())
             : x;
}

Scalar nan_too(Scalar x) {
  Node& node = x.tape().record_unrounded(x.ball(), x.dtype(), passes_through, {&x, 1});
  node.may_be_nan = x.tape().allows(Allowance::limit_or_nan);
  return Scalar(&node);
}

Scalar dividing_first(Scalar total, std::span<const Scalar> terms, std::int64_t count) {
  if (terms.size() < 2 || !total.ball().is_finite()) return total;
  RunningSum shares(terms.size());
  const Precision& precision = total.tape().accumulated(total.dtype());
  for (const Scalar term : terms) {
    Ball share(term.ball().re / Real::integer(count), term.ball().im / Real::integer(count));
    share.radius = precision.unit_roundoff * share.magnitude();
    shares.add(share);
  }
  const Width radius = shares.likely_total(precision).radius * std::abs(static_cast<Width>(count));
  return total.ball().radius > radius / 2 ? total : error(Allowance::divides_first, total, radius);
}

Scalar rounded_output(Scalar exponent, Width output) {
  if (!exponent.tape().assumptions().differentiates || !std::isfinite(output)) return exponent;
  return error(Allowance::rounded_output, exponent, roundoff_of(exponent) * std::abs(output));
}

Scalar rounded_weight(Scalar weight) {
  const Tape& tape = weight.tape();
  if (!is_16_bit_float(weight.dtype()) || tape.assumptions().differentiates ||
      !weight.ball().is_finite() || weight.ball().is_zero())
    return weight;
  const Precision& stored = tape.stored(weight.dtype());
  const Width size = weight.ball().magnitude();
  return error(Allowance::rounded_weights, weight,
               2 * std::min(size, stored.unit_roundoff * size + stored.quantum) / radii_allowed);
}

Scalar adding_parts(Scalar z) {
  if (!is_complex(z.dtype())) return z;
  // As a factor, the error reaches the derivatives that pass too.
  const Scalar y =
      z * rounding(Allowance::three_real_convolutions, z.tape().constant(z.dtype(), 1), 2);
  return on_the_way(y, [&] { return 0.5 * (2.0 * y); });
}

Scalar sum_of_added_parts(std::span<const Scalar> terms) {
  if (!is_complex(terms.front().dtype())) return sum(terms);
  return on_the_way(sum(terms), [&] {
    std::vector<Scalar> doubled;
    for (const Scalar term : terms) doubled.push_back(2.0 * term);
    return 0.5 * sum(doubled);
  });
}

Scalar either_end(Scalar y, std::span<const Scalar> operands) {
  constexpr Rule rule{[](Scalar y, std::size_t i, Scalar t) {
    if (i == 2) return t * (y.operand(1) - y.operand(0));
    const Scalar weight = y.operand(2), rest = 1.0 - weight;
    const Width reach =
        t.ball().magnitude() * (weight.ball().magnitude() + rest.ball().magnitude());
    return error(Allowance::either_end, t * (i == 0 ? rest : weight), roundoff_of(y) * reach);
  }};
  y = with_rule(y, rule, operands);
  const Scalar from_end = (1.0 - operands[2]) * (operands[1] - operands[0]);
  const auto other_order = [&] { return with_rule(operands[1] - from_end, rule, operands); };
  if (!y.ball().is_finite())
    return nan_too(y.ball().is_nan() ? other_order() : on_the_way(y, other_order));
  return on_the_way(error(Allowance::either_end, y, from_end.ball().radius), other_order);
}

Scalar stepping(Scalar y, Scalar start, std::int64_t i, Scalar step) {
  if (i < 2) return y;
  const Scalar stepped = sum(std::array{start, Real::integer(i - 1) * step, step});
  return error(Allowance::stepped_points, y,
               std::max<Width>(stepped.ball().radius - y.ball().radius, 0));
}

Scalar common_output(Scalar y) {
  if (!y.tape().assumptions().differentiates || !y.ball().is_finite()) return y;
  constexpr Rule rule{[](Scalar z, std::size_t, Scalar t) {
    return t * rounded_output(z.constant(1), z.ball().magnitude());
  }};
  return with_rule(y, rule, {&y, 1});
}

Scalar dropping_deviations(Scalar y, Scalar mean, std::int64_t count) {
  if (!y.tape().assumptions().differentiates) return y;
  const Scalar deviations = error(Allowance::dropped_deviations, mean.constant(0),
                                  static_cast<Width>(count) * mean.ball().radius);
  return y + real(2.0 * deviations * change_in(mean));
}

Scalar distributing(Scalar total, std::span<const Scalar> terms, bool is_scaled) {
  const RunningSum running = running_sum(terms);
  const Precision& stored = total.tape().stored(total.dtype());
  const bool adds_in_16_bits = terms.size() > 2 && is_16_bit_float(part_dtype(total.dtype())) &&
                               !running.total(stored).is_exact();
  if (adds_in_16_bits && running.reach() > stored.largest) return undetermined(total);
  const Width roundings = (adds_in_16_bits ? 2 : 0) + (is_scaled ? 1 : 0);
  return error(Allowance::distributed_terms, total,
               roundings * roundoff_of(total) * running.reach());
}

Scalar on_the_way(Scalar y, const std::function<Scalar()>& other_order) {
  const RangeFault fault = y.tape().assumptions().range_fault;
  y.tape().note_another_order();
  return fault == RangeFault::none || fault == RangeFault::overflows ? y : other_order();
}

Scalar or_overflowed(Scalar y, const std::function<Scalar()>& other_order) {
  if (y.node().overflow != Overflow::none) return y;
  const Scalar other = on_the_way(y, other_order);
  return other.node().overflow == Overflow::none ? y : other;
}

Scalar or_underflowed(Scalar y, const std::function<Scalar()>& other_order) {
  if (y.node().has_underflowed) return y;
  const Scalar other = on_the_way(y, other_order);
  return other.node().has_underflowed ? other : y;
}

Scalar gating(Scalar y, Scalar a, Scalar b) {
  constexpr Rule rule{[](Scalar z, std::size_t i, Scalar t) {
    const Scalar gate = sigmoid(z.operand(1));
    return i == 0 ? t * gate : (t * (gate * (1.0 - gate))) * z.operand(0);
  }};
  return on_the_way(y, [&] { return with_rule(y, rule, std::array{a, b}); });
}

Scalar over_the_norm(Scalar y, std::span<const Scalar> x, const Real& p) {
  const auto is_smooth = [&](Scalar each) {
    return is_floating(each.dtype()) && (p.approximate() == 2 || std::isnormal(each.centre()));
  };
  if (!y.tape().assumptions().differentiates || !std::isnormal(y.centre()) ||
      !std::ranges::all_of(x, is_smooth))
    return y;
  // The last operand is p - 1.
  constexpr Rule rule{[](Scalar z, std::size_t i, Scalar t) {
    const Scalar less = z.node().operands.back(), own = z.operand(i);
    const Scalar share = less.centre() == 1 ? own
                         : own.centre() < 0 ? -pow(-own, less)
                                            : pow(own, less);
    const auto scaled = [&](Scalar v) {
      return less.centre() < 0 ? v * pow(z, -less) : ieee_quotient(v, pow(z, less));
    };
    return or_overflowed(scaled(t * share), [&] { return scaled(t) * share; });
  }};
  return on_the_way(y, [&] {
    std::vector<Scalar> operands(x.begin(), x.end());
    operands.push_back(y.constant(p - 1.0));
    return with_rule(y, rule, operands);
  });
}

}  // namespace assay::reference::allow
