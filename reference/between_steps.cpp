#include "assay/reference/between_steps.hpp"

#include <algorithm>

#include "assay/core/blocks.hpp"
#include "assay/reference/allowances/hooks.hpp"
#include "assay/reference/ops/settings.hpp"
#include "assay/reference/scalar/arithmetic.hpp"
#include "assay/reference/scalar/functions.hpp"

namespace assay::reference {
namespace {

void refuse_if_any(const Array& x, bool (*is_open)(const Ball&)) {
  if (std::ranges::any_of(x.elements, is_open, &Scalar::ball))
    throw NotModelled("an exact result that turns on the rounding of a hidden value");
}

bool is_rounded(const Ball& x) { return !x.is_exact(); }

const Narrowing& narrowing_of(const Step& step, const Conventions& conventions) {
  static const Narrowing none;
  const auto found = conventions.rounds.find(step.op->name);
  if (found == conventions.rounds.end()) return none;
  const std::string& word = found->second.when;
  return word.empty() || std::ranges::count(step.arguments, Argument{word}) > 0 ? found->second
                                                                                : none;
}

/// The term that addmm and its like add comes first, and a bias comes last.
bool is_factor(const Step& step, const std::string& name) {
  const std::vector<std::string> names = step.operands();
  const std::ptrdiff_t first = step.op->family == Family::products && step.op->position_of("beta");
  const std::ptrdiff_t place = std::find(names.begin() + first, names.end(), name) - names.begin();
  return place < std::ssize(names) && (place < first + 2 || step.op->name == "einsum");
}

/// `x` within `roundoffs` unit roundoffs of a narrower format. So is the derivative that meets it.
Scalar narrowed(Scalar x, const Precision& to, Width roundoffs) {
  Tape& tape = x.tape();
  if (!is_floating(x.dtype()) || tape.stored(x.dtype()).unit_roundoff >= to.unit_roundoff) return x;
  if (may_overflow(x.ball(), to)) return unknown(x.dtype(), {&x, 1});
  const Width weight = roundoffs / radii_allowed;
  if (tape.assumptions().differentiates)
    return x * Scalar(&tape.record_unrounded(with_error(Real(1), 1, to, weight), x.dtype()));
  return Scalar(
      &tape.record_unrounded(rounded(x.ball(), to, weight), x.dtype(), passes_through, {&x, 1}));
}

/// Rounded or cut to 11 bits. Cutting loses up to two unit roundoffs.
Array in_tf32(const Array& x) {
  if (!x.tape->allows(Allowance::declared_tf32)) return x;
  Precision tf32 = x.tape->stored(DType::f32);
  tf32.format.digits = 11;
  tf32.unit_roundoff = tf32.format.unit_roundoff();
  tf32.quantum *= 0x1p13;
  return x.dtype != DType::f32 ? x : map(x, [&](Scalar each) { return narrowed(each, tf32, 2); });
}

Array in_16_bits(const Array& x, std::string_view dtype) {
  if (!x.tape->allows(Allowance::declared_16_bits)) return x;
  const Precision& to = x.tape->stored(dtype_named(dtype).value());
  return map(x, [&](Scalar each) { return narrowed(each, to, 1); });
}

/// With d the largest of a block over 127, an element moves by d/2 to its code, and d rounds to
/// f16. Equal shares of d get the same code, so their errors do not average out.
Array in_q8_0(Array x) {
  if (!x.tape->allows(Allowance::declared_codes)) return x;
  const Precision& half = x.tape->stored(DType::f16);
  for (std::size_t first = 0; first + block_length <= x.elements.size(); first += block_length) {
    const std::span block = std::span(x.elements).subspan(first, block_length);
    Width d = 0;
    for (const Scalar each : block)
      d = std::max(d, each.ball().is_finite() ? each.ball().magnitude() / 127 : unbounded);
    for (Scalar& each : block) {
      Ball ball = each.ball();
      const Width size = ball.magnitude();
      if (d > half.largest) {
        ball.radius = unbounded;
      } else if (size > 0) {
        const Width to_code = std::min(size, d / 2);
        const Width of_scale = (size + d / 2) * (half.unit_roundoff + half.quantum / d);
        ball.radius += (to_code + of_scale) / radii_allowed;
        if (Noise* noise = half.noise) {
          const bool shares = x.tape->allows(Allowance::equal_codes);
          const Width error = to_code * (shares ? noise->of(size / d) : noise->fresh()) +
                              of_scale * (shares ? noise->of(-d) : noise->fresh());
          ball = moved(ball, ball.centre < 0 ? -error : error, 0);
        }
      }
      each = Scalar(&x.tape->record_unrounded(ball, x.dtype, passes_through, {&each, 1}));
    }
  }
  return x;
}

/// γ/σ of one channel of a batch_norm, or nothing if it has none.
Scalar factor_of(const Call& norm, std::int64_t channel, DType dtype) {
  const auto of = [&](const char* parameter) {
    if (!norm.has(parameter)) return norm.tape.constant(dtype, 1);
    const Array all = norm.array(parameter);
    return channel < std::ssize(all.elements) && all.dtype == dtype ? all.elements[channel]
                                                                    : Scalar();
  };
  const Scalar gamma = of("weight"), variance = of("running_var");
  return gamma && variance ? gamma / sqrt(variance + setting(norm, "eps", dtype)) : Scalar();
}

}  // namespace

Scalar stored_or_not(Scalar x) {
  if (!is_inexact(x.dtype())) return x;
  const Ball& ball = x.ball();
  const Precision& stored = x.tape().stored(x.dtype());
  if (may_overflow(ball, stored) || x.node().may_be_nan) return unknown(x.dtype(), {&x, 1});
  if (!is_16_bit_float(part_dtype(x.dtype())) || !x.tape().allows(Allowance::stored_or_kept))
    return x;
  return Scalar(
      &x.tape().record_unrounded(rounded(ball, stored), x.dtype(), passes_through, {&x, 1}));
}

void require_settled(const Array& hidden) {
  if (!is_inexact(hidden.dtype)) refuse_if_any(hidden, is_rounded);
}

void require_separate(const Step& step, const std::vector<Array>& operands) {
  for (const Array& x : operands) {
    if (step.op->name == "searchsorted" || step.op->name == "quantize")
      refuse_if_any(x, is_rounded);
    if (step.op->name == "any" || step.op->name == "all" || step.op->name == "nonzero")
      refuse_if_any(x, [](const Ball& each) { return each.may_be_zero(); });
  }
}

bool has_open_nans(const Step& step, const std::vector<Array>& operands, bool is_hidden) {
  const auto is_infinite = [](const Ball& x) { return !x.is_finite() && !x.is_nan(); };
  return std::ranges::any_of(operands, [&](const Array& x) {
    if (!x.tape->allows(Allowance::hidden_nan)) return false;
    return (is_hidden && std::ranges::any_of(x.elements, is_infinite, &Scalar::ball)) ||
           (step.op->name == "pow" && std::ranges::any_of(x.elements, is_rounded, &Scalar::ball));
  });
}

bool minds_the_sign_of_zero(const Step& step, const Array& operand) {
  if (!operand.tape->allows(Allowance::unsigned_zero)) return false;
  constexpr std::array<std::string_view, 9> poles_and_jumps{
      "digamma", "angle", "atan2", "copysign", "reciprocal", "rsqrt", "div", "floor_divide", "pow"};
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

std::optional<Array> narrowed_operand(const Step& step, const std::string& name, const Array& x) {
  const Conventions& conventions = x.tape->assumptions().conventions;
  if (conventions.tf32.contains(step.op->name) && is_factor(step, name)) return in_tf32(x);
  const std::string_view to = narrowing_of(step, conventions).operands;
  if (to.empty() || !is_factor(step, name) || !is_floating(x.dtype)) return std::nullopt;
  if (to == "q8_0") return name == step.operands().front() ? in_q8_0(x) : x;
  return in_16_bits(x, to);
}

Array narrowed_result(const Step& step, Array y) {
  const std::string_view to = narrowing_of(step, y.tape->assumptions().conventions).result;
  if (!to.empty()) y = in_16_bits(y, to);
  return y;
}

const Step* norm_to_fold(const Program& program, const Step& step) {
  const std::string_view op = step.op->name;
  if (!op.starts_with("conv") && op != "linear" && op != "matmul") return nullptr;
  const auto found = std::ranges::find_if(program.steps, [&](const Step& norm) {
    return norm.op->name == "batch_norm" && !norm.argument("training").as_flag() &&
           norm.operands().front() == step.results.front();
  });
  return found == program.steps.end() ? nullptr : &*found;
}

Array with_a_norm_folded(const Step& step, const Array& x, const Call* norm) {
  if (!is_floating(x.dtype) || !x.tape->allows(Allowance::folded_norm)) return x;
  const std::int64_t axis = step.op->name == "matmul" ? x.rank() - 1
                            : step.op->name.starts_with("conv_transpose") && x.rank() > 1 ? 1
                                                                                          : 0;
  return tabulate(x, x.shape, [&](const Index& at) {
    const Scalar each = x(at);
    const Ball ball = with_error(each.ball(), 1, x.tape->stored(x.dtype));
    const Scalar y(&x.tape->record_unrounded(ball, x.dtype, passes_through, {&each, 1}));
    if (norm == nullptr || at.empty()) return y;
    return allow::or_overflowed(y, [&] {
      const Scalar s = factor_of(*norm, at[axis], x.dtype);
      return s && std::isnormal(s.centre()) ? ieee_quotient(y * s, s) : y;
    });
  });
}

}  // namespace assay::reference
