#include "assay/reference/scalar/arithmetic.hpp"

#include <algorithm>
#include "assay/reference/allowances/hooks.hpp"
#include "assay/reference/scalar/choices.hpp"
#include "assay/reference/scalar/range_faults.hpp"

namespace assay::reference {
namespace {

/// Operands share a dtype, except that a real one may meet its complex counterpart.
DType widest(std::span<const Scalar> operands) {
  return std::ranges::max(operands, {}, &Scalar::dtype).dtype();
}

std::uint64_t bits(Scalar x) { return static_cast<std::uint64_t>(x.integer()); }

Scalar linear_in(Scalar x, const Ball& ball, Rule rule) {
  Node& node = x.tape().record_unrounded(ball, x.dtype(), rule, {&x, 1});
  node.is_not_finite = x.node().is_not_finite;
  return Scalar(&node);
}

/// Complex arithmetic on an infinity or NaN has no agreed value, but it gives no finite one.
bool stays_special(DType dtype, std::span<const Scalar> operands) {
  return std::ranges::any_of(operands, [&](Scalar x) {
    return (is_complex(dtype) || x.node().is_not_finite) && is_special(x);
  });
}

/// A complex quotient with no agreed value.
Scalar special_quotient(DType dtype, Scalar a, Scalar b) {
  const std::array operands{a, b};
  if (b.ball().is_zero() && b.ball().is_exact()) return not_finite(dtype, operands);
  return is_special(b) ? one_of({not_finite(dtype, operands), a.tape().constant(dtype, 0)})
                       : unknown(dtype, operands);
}

Scalar record_quotient(const Ball& ball, Scalar a, Scalar b) {
  constexpr Rule rule{[](Scalar y, std::size_t i, Scalar t) {
    return i == 0 ? t / y.operand(1) : -(t * (y / y.operand(1)));
  }};
  const std::array operands{a, b};
  return Scalar(&a.tape().record(ball, widest(operands), rule, operands));
}

}  // namespace

const Rule passes_through{[](Scalar, std::size_t, Scalar t) { return t; }, true};

Scalar wrapped(Tape& tape, DType dtype, std::uint64_t bits) {
  if (dtype == DType::boolean) return tape.constant(dtype, bits != 0 ? 1 : 0);
  const auto [lowest, highest] = integer_range(dtype);
  const auto first = static_cast<std::uint64_t>(lowest);
  const std::uint64_t mask = static_cast<std::uint64_t>(highest) - first;
  return tape.constant(dtype,
                       Real::integer(static_cast<std::int64_t>(((bits - first) & mask) + first)));
}

Scalar sum(std::span<const Scalar> terms) {
  Tape& tape = terms.front().tape();
  const DType dtype = widest(terms);
  if (!is_inexact(dtype)) {
    std::uint64_t total = 0;
    for (const Scalar term : terms) {
      if (term.ball().is_unknown()) return unknown(dtype, terms);
      total += bits(term);
    }
    return wrapped(tape, dtype, total);
  }
  RunningSum running(terms.size());
  for (const Scalar term : terms) running.add(term.ball());
  Node& node =
      tape.record(running.likely_total(tape.accumulated(dtype)), dtype, passes_through, terms);
  node.is_not_finite = node.ball.is_unknown() && stays_special(dtype, terms);
  return terms.size() > 2 ? with_partial_sums(node, running) : Scalar(&node);
}

Scalar operator+(Scalar a, Scalar b) { return sum(std::array{a, b}); }

Scalar operator-(Scalar a) {
  if (!is_inexact(a.dtype())) return wrapped(a.tape(), a.dtype(), -bits(a));
  Ball ball = a.ball();
  ball.re = -ball.re;
  ball.im = -ball.im;
  ball.centre = -ball.centre;
  return linear_in(a, ball, {[](Scalar, std::size_t, Scalar t) { return -t; }, true});
}

Scalar operator-(Scalar a, Scalar b) { return a + -b; }

Scalar operator*(Scalar a, Scalar b) {
  const std::array operands{a, b};
  const DType dtype = widest(operands);
  Tape& tape = a.tape();
  if (!is_inexact(dtype)) return wrapped(tape, dtype, bits(a) * bits(b));
  if (stays_special(dtype, operands)) return not_finite(dtype, operands);
  if (is_complex(dtype) && !(a.ball().is_finite() && b.ball().is_finite()))
    return unknown(dtype, operands);
  constexpr Rule rule{[](Scalar y, std::size_t i, Scalar t) { return t * y.operand(1 - i); }};
  return Scalar(
      &tape.record(product(a.ball(), b.ball(), tape.worked(dtype)), dtype, rule, operands));
}

Scalar operator/(Scalar a, Scalar b) {
  const std::array operands{a, b};
  const DType dtype = widest(operands);
  const Ball quotient = unrounded_quotient(a.ball(), b.ball());
  if (stays_special(dtype, {&a, 1})) return not_finite(dtype, operands);
  if (is_complex(dtype) && (!quotient.is_finite() || !b.ball().is_finite() ||
                            (b.ball().is_zero() && b.ball().is_exact())))
    return special_quotient(dtype, a, b);
  const Tape& tape = a.tape();
  if (!tape.allows(Allowance::reciprocal_division)) return ieee_quotient(a, b);
  const bool is_zero = quotient.is_zero() && quotient.is_exact();
  const bool regroups = is_complex(dtype) && tape.allows(Allowance::regrouped_complex);
  const Scalar y = record_quotient(
      is_zero ? quotient : with_error(quotient, regroups ? 8 : 1, tape.worked(dtype)), a, b);
  return allow::on_the_way(
      y, [&] { return with_rule(a * ieee_quotient(b.constant(1), b), y.node().rule, operands); });
}

Scalar ieee_quotient(Scalar a, Scalar b) {
  return record_quotient(
      rounded(unrounded_quotient(a.ball(), b.ball()), a.tape().worked(b.dtype())), a, b);
}

Scalar copy(Scalar x) { return linear_in(x, x.ball(), passes_through); }

Scalar fixed(Scalar x) {
  return Scalar(&x.tape().record_unrounded(Ball(x.ball().re, x.ball().im), x.dtype()));
}

Scalar with_rule(Scalar y, Rule rule, std::span<const Scalar> operands) {
  Node& node = y.tape().record_unrounded(y.ball(), y.dtype(), rule, operands);
  node.overflow = y.node().overflow;
  node.is_not_finite = y.node().is_not_finite;
  node.has_underflowed |= y.node().has_underflowed;
  return Scalar(&node);
}

Scalar change_in(Scalar x) { return x - fixed(x); }

Scalar undetermined(Scalar x) {
  Ball ball = x.ball();
  ball.radius = unbounded;
  return Scalar(&x.tape().record_unrounded(ball, x.dtype(), passes_through, {&x, 1}));
}

Scalar unknown(DType dtype, std::span<const Scalar> sources) {
  constexpr Rule rule{[](Scalar y, std::size_t, Scalar t) { return t * y; }};
  return Scalar(&sources.front().tape().record_unrounded(Ball::unknown(), dtype, rule, sources));
}

Scalar conj(Scalar z) {
  if (!is_complex(z.dtype())) return z;
  Ball ball = z.ball();
  ball.im = -ball.im;
  return linear_in(z, ball, {[](Scalar, std::size_t, Scalar t) { return conj(t); }, true});
}

}  // namespace assay::reference
