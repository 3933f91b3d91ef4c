#include "assay/reference/evaluate.hpp"

#include <algorithm>

#include "assay/reference/interpreter.hpp"
#include "assay/reference/scalar/arithmetic.hpp"
#include "assay/reference/singular_slopes.hpp"
#include "assay/reference/work.hpp"

namespace assay::reference {
namespace {

TrueElement element_of_ball(Scalar x, DType dtype) {
  const Tape& tape = x.tape();
  Ball ball = x.ball();
  // A 16-bit result was worked in f32, and is rounded here.
  if (is_16_bit_float(part_dtype(dtype)) &&
      !(tape.assumptions().differentiates && tape.allows(Allowance::backward_in_16_bits))) {
    ball = rounded(ball, tape.stored(dtype));
  }
  return {.value = {ball.centre, ball.im.approximate()},
          .radius = ball.radius,
          .slack = ball.slack,
          .moved = x.node().is_input && ball.is_exact() &&
                   !(tape.assumptions().differentiates && ball.is_zero()),
          .is_near_range_end = tape.has_left_range(),
          .overflow = x.node().overflow,
          .has_underflowed = x.node().has_underflowed,
          .may_be_nan = x.node().may_be_nan};
}

bool is_copy(Scalar x) {
  const Node& node = x.node();
  return node.rule.carry == passes_through.carry && node.operands.size() == 1 &&
         x.operand(0).dtype() == x.dtype() && x.operand(0).ball().radius == node.ball.radius &&
         x.operand(0).ball().slack == node.ball.slack;
}

/// Adds the answers that `x` allows. Returns false if nothing can be said of one.
bool add_choices(Scalar x, DType dtype, std::vector<TrueElement>& choices) {
  if (x.node().is_choice) {
    return std::ranges::all_of(x.node().operands,
                               [&](Scalar branch) { return add_choices(branch, dtype, choices); });
  }
  if (!x.node().is_not_finite && is_copy(x)) return add_choices(x.operand(0), dtype, choices);
  choices.push_back(x.node().is_not_finite ? TrueElement{.value = NAN} : element_of_ball(x, dtype));
  choices.back().moved = false;
  return !choices.back().is_unknown();
}

TrueElement true_element(Scalar x, DType dtype) {
  TrueElement element = element_of_ball(x, dtype);
  if (element.slack == 0 && !element.is_unknown()) return element;
  while (!x.node().is_not_finite && is_copy(x)) x = x.operand(0);
  if (!x.node().is_choice && !x.node().is_not_finite) return element;
  if (add_choices(x, dtype, element.choices))
    element.value = element.choices.front().value;
  else
    element.choices.clear();
  return element;
}

Truth truth_on(Tape& tape, const Program& program, std::size_t step, const Lookup& values) {
  Truth truth;
  for (const Array& result : interpret(tape, program, step, values)) {
    TrueTensor& tensor = truth.emplace_back(TrueTensor{result.dtype, result.shape});
    tensor.elements.reserve(result.elements.size());
    for (const Scalar x : result.elements) tensor.elements.push_back(true_element(x, result.dtype));
  }
  return truth;
}

/// Of the tensors that a derivative step passes through. A backward pass combines the operands that
/// it saved in their own dtypes, and casts each contribution to a gradient on its own.
int fewest_digits(const Program& program, std::size_t derivative, const Lookup& values) {
  int fewest = 53;
  if (!program.steps[derivative].is_derivative()) return fewest;
  for (const std::size_t index : differentiated_steps(program, derivative)) {
    std::vector<std::string> names = program.steps[index].operands();
    names.insert(names.end(), program.steps[index].results.begin(),
                 program.steps[index].results.end());
    for (const std::string& name : names) {
      const Literal* tensor = values(name);
      if (tensor != nullptr && is_inexact(tensor->dtype))
        fewest = std::min(fewest, float_format(tensor->dtype).digits);
    }
    fewest = std::min(fewest, fewest_digits(program, index, values));
  }
  return fewest;
}

int order_of(const Program& program, std::size_t step) {
  if (!program.steps[step].is_derivative()) return 0;
  return 1 + static_cast<int>(std::ranges::count(mode_of(program, step), '.'));
}

/// Adds an evaluation to the total, however it ends.
struct WorkEntry {
  const Tape& tape;
  /// The tape does not show the terms of its sums.
  std::int64_t least;

  ~WorkEntry() { total_work() += std::max(least, static_cast<std::int64_t>(tape.size())); }
};

}  // namespace

Values inputs_of(const Program& program) {
  Values values;
  for (const Input& input : program.inputs) values.emplace(input.name, input.literal);
  return values;
}

Lookup lookup_in(const Values& values) {
  return [&values](const std::string& name) -> const Literal* {
    const auto found = values.find(name);
    return found == values.end() ? nullptr : &found->second;
  };
}

Truth evaluate(const Program& program, std::size_t step, const Lookup& values,
               const Question& question) {
  const double least = least_work(program, step, values);
  if (least > static_cast<double>(work_limit())) throw TooMuchWork();
  Tape tape(
      {.conventions = question.conventions,
       .rounds_every_primitive = question.rounds_every_primitive,
       .differentiates = program.steps[step].is_derivative(),
       .infinities = question.infinities,
       .range_fault = question.range_fault,
       .noise = question.noise,
       .most_digits = question.rounds_every_primitive ? fewest_digits(program, step, values) : 53,
       .order = order_of(program, step),
       .is_precise = question.is_precise});
  const WorkEntry entry{tape, static_cast<std::int64_t>(least)};
  Truth truth = truth_on(tape, program, step, values);
  auto work = static_cast<std::int64_t>(tape.size());
  if (tape.distrusts_infinities() && tape.assumptions().order == 1 && !question.noise &&
      !question.rounds_every_primitive && !question.conventions.hides_steps) {
    close_singular_slopes(truth, program, step, values, [&](const Lookup& at, Infinities stand_in) {
      Assumptions assumed = tape.assumptions();
      assumed.trusts_infinities = true;
      assumed.infinities = stand_in;
      Tape other(assumed);
      const WorkEntry other_entry{other, 0};
      Slopes slopes{truth_on(other, program, step, at)};
      for (std::size_t n = 0; n < other.size(); ++n)
        slopes.has_pieces |= other[n].node().candidates > 0;
      work += static_cast<std::int64_t>(other.size());
      return slopes;
    });
  }
  last_work() = work;
  return truth;
}

void advance(const Program& program, std::size_t step, Values& values,
             const Conventions& conventions) {
  const Truth truth = evaluate(program, step, lookup_in(values), {conventions});
  for (std::size_t i = 0; i < truth.size(); ++i)
    values[program.steps[step].results[i]] = truth[i].nearest();
}

}  // namespace assay::reference
