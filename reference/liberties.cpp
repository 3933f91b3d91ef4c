#include "assay/reference/liberties.hpp"

#include <algorithm>

#include "assay/reference/scalar/arithmetic.hpp"

namespace assay::reference {
namespace {

void refuse_if_any(const Array& x, bool (*is_open)(const Ball&)) {
  if (std::ranges::any_of(x.elements, is_open, &Scalar::ball))
    throw NotModelled("an exact result that turns on the rounding of a hidden value");
}

bool is_rounded(const Ball& x) { return !x.is_exact(); }

}  // namespace

Scalar stored_or_not(Scalar x) {
  if (!is_inexact(x.dtype())) return x;
  const Ball& ball = x.ball();
  const Precision& stored = x.tape().stored(x.dtype());
  if (may_overflow(ball, stored) || x.node().may_be_nan) return unknown(x.dtype(), {&x, 1});
  if (!is_16_bit_float(part_dtype(x.dtype()))) return x;
  return Scalar(
      &x.tape().record_unrounded(rounded(ball, stored), x.dtype(), passes_through, {&x, 1}));
}

void require_settled(const Array& hidden) {
  if (!is_inexact(hidden.dtype)) refuse_if_any(hidden, is_rounded);
}

void require_separate(const Step& step, const std::vector<Array>& operands) {
  for (const Array& x : operands) {
    if (step.op->name == "searchsorted") refuse_if_any(x, is_rounded);
    if (step.op->name == "any" || step.op->name == "all")
      refuse_if_any(x, [](const Ball& each) { return each.may_be_zero(); });
  }
}

bool has_open_nans(const Step& step, const std::vector<Array>& operands, bool is_hidden) {
  const auto is_infinite = [](const Ball& x) { return !x.is_finite() && !x.is_nan(); };
  return std::ranges::any_of(operands, [&](const Array& x) {
    return (is_hidden && std::ranges::any_of(x.elements, is_infinite, &Scalar::ball)) ||
           (step.op->name == "pow" && std::ranges::any_of(x.elements, is_rounded, &Scalar::ball));
  });
}

bool minds_the_sign_of_zero(const Step& step, const Array& operand) {
  constexpr std::array<std::string_view, 8> poles_and_jumps{
      "angle", "atan2", "copysign", "reciprocal", "rsqrt", "div", "floor_divide", "pow"};
  const bool may_have_a_cut = is_complex(operand.dtype) && step.op->family == Family::unary;
  return may_have_a_cut || std::ranges::count(poles_and_jumps, step.op->name) > 0;
}

Scalar with_open_sign(Scalar x) {
  Ball ball = x.ball();
  const bool has_a_zero = ball.re.is_zero() || (is_complex(x.dtype()) && ball.im.is_zero());
  if (!is_inexact(x.dtype()) || x.node().is_input || !has_a_zero) return x;
  ball.radius += x.tape().stored(x.dtype()).quantum;
  return Scalar(&x.tape().record_unrounded(ball, x.dtype(), passes_through, {&x, 1}));
}

Array with_unknown_nans(const Array& x) {
  return map(x, [](Scalar each) {
    return each.ball().is_nan() ? unknown(each.dtype(), {&each, 1}) : each;
  });
}

std::vector<std::string> tf32_factors(const Step& step, const Conventions& conventions) {
  if (!conventions.tf32.contains(step.op->name)) return {};
  const std::vector<std::string> names = step.operands();
  // The term that addmm and its like add comes first, and a bias comes last.
  const std::ptrdiff_t first = step.op->position_of("beta") ? 1 : 0;
  return {names.begin() + first, names.begin() + std::min(first + 2, std::ssize(names))};
}

Scalar in_tf32(Scalar x) {
  if (x.dtype() != DType::f32) return x;
  Precision tf32 = x.tape().stored(DType::f32);
  tf32.format.digits = 11;
  tf32.unit_roundoff = tf32.format.unit_roundoff();
  tf32.quantum *= 0x1p13;
  // Cutting loses up to two unit roundoffs, and no more is allowed.
  tf32.weight = 2 / radii_allowed;
  if (x.tape().assumptions().differentiates)
    return x * Scalar(&x.tape().record_unrounded(with_error(Real(1), 1, tf32), DType::f32));
  return Scalar(
      &x.tape().record_unrounded(rounded(x.ball(), tf32), DType::f32, passes_through, {&x, 1}));
}

}  // namespace assay::reference
