// The reference's derivative rules and its fast values, against its 128-bit values.

#include <fmt/format.h>

#include <algorithm>

#include "assay/properties/laws/catalogue.hpp"
#include "assay/properties/laws/derivation.hpp"
#include "assay/properties/laws/program_law.hpp"
#include "assay/properties/laws/scalar_functions.hpp"
#include "assay/properties/shrink/shrink.hpp"
#include "assay/reference/scalar/derivatives.hpp"

namespace assay::properties {
namespace {

using oracles::Judgement;
using reference::Ball;
using reference::Real;
using reference::Scalar;
using reference::Width;

constexpr long log2_of_step = -40;

Ball difference(const Ball& a, const Ball& b, long log2_of_divisor) {
  return {(a.re - b.re).times_power_of_two(-log2_of_divisor),
          (a.im - b.im).times_power_of_two(-log2_of_divisor)};
}

/// A function on the line x + s·t, where t is a fixed direction for each operand.
class Line {
 public:
  Line(const ScalarFunctions::Function& f, const Program& program) : f_(f) {
    for (const std::string& name : program.steps.front().operands()) {
      const Literal& x = program.find_input(name)->literal;
      points_.push_back(as_complex(x.values().front()));
      dtype_ = is_complex(x.dtype) ? DType::c128 : DType::f64;
    }
  }

  /// The derivative of this order at `s`, by the rules.
  Ball at(const Real& s, int order) const {
    reference::Tape tape({.differentiates = true});
    std::vector<reference::Seed> seeds;
    for (const std::complex<double> x : points_) {
      const std::complex<double> t(seeds.empty() ? 1 : -0.75, is_complex(dtype_) ? 0.5 : 0);
      const Ball moved(Real(x.real()) + s * t.real(), Real(x.imag()) + s * t.imag());
      seeds.push_back(
          {Scalar(&tape.record_unrounded(moved, dtype_)), tape.input(dtype_, nearest(dtype_, t))});
    }
    Scalar y = f_(seeds.front().at, seeds.back().at);
    for (int i = 0; i < order; ++i) y = reference::push_forward(seeds, {&y, 1}).front();
    return y.ball();
  }

 private:
  const ScalarFunctions::Function& f_;
  std::vector<std::complex<double>> points_;
  DType dtype_ = DType::f64;
};

/// Compares the derivative of this order with differences of the one before.
Judgement judge_order(const Line& line, int order) {
  const Real h = Real(1).times_power_of_two(log2_of_step);
  const auto f = [&](double steps) { return line.at(h * steps, order - 1); };
  const Ball rule = line.at(0, order), centre = f(0);
  const Ball narrow = difference(f(1), f(-1), log2_of_step + 1);
  const Ball wide = difference(f(2), f(-2), log2_of_step + 2);
  const Ball bend = difference(difference(f(1), centre, 0), difference(centre, f(-1), 0), 0);
  // The second difference is h²·f'' where f is smooth, and at least of order h where it is not.
  const Width scale = 1 + centre.magnitude() + narrow.magnitude();
  if (rule.is_unknown() || rule.slack > 0 || !(bend.magnitude() < 0x1p-60L * scale))
    return {Verdict::undecided, "the function is not smooth there"};
  // The narrow difference is off by h²·f'''/6, a third of its gap to the wide one. The values have
  // 128 bits, of which composed formulas may lose 16, and the step takes 40.
  const Width allowance = difference(narrow, wide, 0).magnitude() + 0x1p-72L * scale;
  const Width gap = difference(rule, narrow, 0).magnitude();
  if (gap <= allowance) return {};
  return {Verdict::wrong,
          fmt::format("the rule's derivative of order {} is {:.3g} from the central difference",
                      order, gap)};
}

Judgement rule_matches_differences(const Subject& subject, const Program& program) {
  const Line line(subject.scalars->by_operator.at(program.steps.front().op->name), program);
  const Judgement first = judge_order(line, 1);
  return first.verdict == Verdict::ok ? judge_order(line, 2) : first;
}

/// The same operands in f64 take MPFR's path.
Judgement fast_value_matches(const Subject& subject, const Program& program) {
  const auto& f = subject.scalars->by_operator.at(program.steps.front().op->name);
  const std::vector<std::string> names = program.steps.front().operands();
  const Literal &a = program.find_input(names.front())->literal,
                &b = program.find_input(names.back())->literal;
  reference::Tape tape;
  const auto value_in = [&](DType dtype) {
    return f(tape.input(dtype, a.values().front()), tape.input(dtype, b.values().front())).ball();
  };
  const Ball fast = value_in(a.dtype), precise = value_in(DType::f64);
  if (fast.is_unknown()) return {Verdict::undecided, "it has no bound there"};
  if (fast.centre == precise.centre || (fast.is_nan() && precise.is_nan())) return {};
  // Each function adds 2^-28 of its radius, and a composed formula has a few.
  const Width gap = difference(fast, precise, 0).magnitude();
  if (gap <= 0x1p-24L * fast.radius) return {};
  return {Verdict::wrong, fmt::format("the fast value is {:.3g} from the precise one", gap)};
}

bool has_a_rule(const Signature& op) {
  return reference_scalar_functions().by_operator.contains(op.name);
}

/// The operators' parameters without a default are their operands.
std::size_t operand_count(const Signature& op) {
  return std::ranges::count(op.parameters, false,
                            [](const Parameter& each) { return each.fallback.has_value(); });
}

bool is_one_primitive(const Program& program) {
  if (program.steps.size() != 1 || !has_a_rule(*program.steps.front().op)) return false;
  const Step& step = program.steps.front();
  const std::size_t count = operand_count(*step.op);
  const auto is_scalar = [&](const Input& input) {
    const Literal& x = input.literal;
    return x.shape.empty() && is_inexact(x.dtype) && x.dtype == program.inputs[0].literal.dtype;
  };
  std::vector<Argument> operands = step.arguments;
  operands.resize(count);
  return step.operands().size() == count && std::ranges::all_of(program.inputs, is_scalar) &&
         step == step_of(step.results.front(), step.op->name, operands) && is_valid(program);
}

double draw_within(Random& random, Domain domain) {
  switch (domain) {
    case Domain::everywhere: return 2 * random.normal();
    case Domain::within_one: return random.uniform(-0.99, 0.99);
    case Domain::above_one: return 1.01 + std::exp(random.normal());
    default: return std::exp(random.normal());
  }
}

std::optional<Program> draw_primitive(Random& random, const Scope& scope) {
  Scope usable = scope;
  std::erase_if(usable.operators, [](const Signature* op) { return !has_a_rule(*op); });
  std::erase_if(usable.dtypes, std::not_fn(is_inexact));
  if (usable.operators.empty() || usable.dtypes.empty()) return std::nullopt;
  const Signature& op = *random.pick(usable.operators);
  const DType dtype = random.pick(usable.dtypes);
  Program program{.outputs = {"y"}};
  std::vector<Argument> operands;
  for (std::size_t i = 0; i < operand_count(op); ++i) {
    const Number value = std::complex{draw_within(random, op.domain), random.normal()};
    program.inputs.push_back({i == 0 ? "a" : "b", Literal::of(dtype, {}, {&value, 1})});
    operands.push_back({Name{program.inputs.back().name}});
  }
  program.steps.push_back(step_of("y", op.name, operands));
  return program;
}

bool is_narrow(DType dtype) { return is_floating(dtype) && dtype != DType::f64; }

bool is_one_narrow_primitive(const Program& program) {
  return is_one_primitive(program) && is_narrow(program.inputs.front().literal.dtype);
}

/// Half of the operands come from anywhere in the dtype's range.
std::optional<Program> draw_narrow_primitive(Random& random, const Scope& scope) {
  Scope narrow = scope;
  std::erase_if(narrow.dtypes, std::not_fn(is_narrow));
  std::optional<Program> program = draw_primitive(random, narrow);
  if (!program || random.chance(0.5)) return program;
  Literal& x = program->inputs.front().literal;
  const int reach = float_format(x.dtype).max_exponent;
  const Number scaled =
      std::ldexp(as_double(x.values().front()), static_cast<int>(random.between(-reach, reach)));
  x = Literal::of(x.dtype, {}, {&scaled, 1});
  return program;
}

bool has_scalars(const Subject& subject) { return subject.scalars != nullptr; }

}  // namespace

std::vector<Law> scalar_rule_laws() {
  return erased(
      {{"autograd/scalar-rules",
        "each scalar rule of the reference, and its derivative, matches differences",
        {"one primitive on floating or complex tensors of rank 0", is_one_primitive},
        draw_primitive,
        rule_matches_differences,
        has_scalars},
       {"autograd/fast-scalars",
        "in 32 bits or fewer, each scalar function of the reference has its 128-bit value",
        {"one primitive on f16, bf16 or f32 tensors of rank 0", is_one_narrow_primitive},
        draw_narrow_primitive,
        fast_value_matches,
        has_scalars}});
}

}  // namespace assay::properties
