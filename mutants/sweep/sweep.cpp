#include "assay/mutants/sweep/sweep.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <future>

#include "assay/fuzz/search/search.hpp"
#include "assay/oracles/judging/step_verdict.hpp"

namespace assay::mutants {
namespace {

/// Errors further below the target than this are not tried.
constexpr Rung lowest_rung = -3;
constexpr std::int64_t large_from = 512;

std::vector<Literal> scaled_answers(const reference::Truth& truth, double error) {
  std::vector<Literal> answers;
  for (reference::TrueTensor tensor : truth) {
    for (reference::TrueElement& element : tensor.elements) {
      if (is_floating(tensor.dtype)) element.value *= 1.0L + error;
    }
    answers.push_back(tensor.nearest());
  }
  return answers;
}

bool applies(Planting planting, const Literal& operand) {
  const std::vector<Number> values = operand.values();
  if (planting == Planting::large) {
    return operand.size() >= large_from &&
           std::ranges::any_of(
               values, [](double x) { return std::abs(x - std::trunc(x)) > 0; }, as_double);
  }
  const double tiny = std::sqrt(float_format(operand.dtype).smallest_normal());
  return std::ranges::any_of(
      values, [&](double x) { return x <= -1e4 || (x != 0 && std::abs(x) < tiny); }, as_double);
}

/// The float operands of a step, or of the steps that it differentiates.
std::vector<const Literal*> operands_under(const oracles::StepContext& at) {
  const Step& step = at.program.steps[at.step];
  std::vector<const Literal*> operands;
  if (step.is_derivative()) {
    for (const std::size_t inner : differentiated_steps(at.program, at.step))
      std::ranges::copy(operands_under({at.program, inner, at.values, at.conventions}),
                        std::back_inserter(operands));
    return operands;
  }
  for (const std::string& name : step.operands()) {
    if (is_floating(at.values.at(name).dtype)) operands.push_back(&at.values.at(name));
  }
  return operands;
}

/// The lowest rung under `known` that is caught, or else `known`. A larger error is caught if a
/// smaller one is, and one step seldom beats those before it, so the rung below is tried first.
Rung lowest_caught(const fuzz::Cell& cell, Rung known, const std::function<bool(Rung)>& is_caught) {
  Rung high = known == never ? static_cast<Rung>(-std::log2(target_of(cell))) : known - 1;
  if (high < lowest_rung || !is_caught(high)) return known;
  for (Rung low = lowest_rung; low < high;) {
    const Rung middle = low + std::min((high - low) / 2, 3 + (high - low) / 4);
    if (is_caught(middle)) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return high;
}

/// A factorisation has many right answers, so its truth follows from the one that is given.
Verdict verdict_on_factors(const oracles::StepContext& at, const std::vector<Literal>& answers) {
  reference::Values values = at.values;
  for (std::size_t i = 0; i < answers.size(); ++i)
    values[at.program.steps[at.step].results[i]] = answers[i];
  const reference::Truth truth =
      reference::evaluate(at.program, at.step, reference::lookup_in(values));
  return oracles::judge_results({at.program, at.step, values, at.conventions}, truth, answers)
      .verdict;
}

void plant(SweepTable& table, const oracles::StepContext& at, const reference::Truth& truth,
           std::int64_t place) {
  const auto result = std::ranges::find_if(truth, is_floating, &reference::TrueTensor::dtype);
  if (result == truth.end() || scaled_answers(truth, 0) == scaled_answers(truth, 1)) return;
  const fuzz::Cell cell{std::string(at.program.steps.front().op->name),
                        std::string(name(result->dtype)), mode_of(at.program, at.step)};
  const std::vector<const Literal*> operands = operands_under(at);
  const std::string_view op = at.program.steps[at.step].op->name;
  const bool gives_factors = op == "qr" || op == "eigh" || op == "svd";
  oracles::SecondOpinions opinions(at);
  std::map<Rung, bool> outcomes;
  const auto is_caught = [&](Rung rung) {
    if (!outcomes.contains(rung)) {
      const std::vector<Literal> answers = scaled_answers(truth, error_at(cell, rung));
      const Verdict verdict = gives_factors
                                  ? verdict_on_factors(at, answers)
                                  : oracles::judge_results(at, truth, answers, opinions).verdict;
      outcomes[rung] = verdict == Verdict::wrong || verdict == Verdict::imprecise;
    }
    return outcomes[rung];
  };
  for (const Planting planting : all_plantings) {
    if (planting != Planting::everywhere && operands.empty()) continue;
    auto& rungs = table[cell][static_cast<std::size_t>(planting)];
    if (!rungs) rungs = {never, never};
    const auto triggers = [&](const Literal* operand) { return applies(planting, *operand); };
    if (planting != Planting::everywhere && std::ranges::none_of(operands, triggers)) continue;
    rungs->front() = lowest_caught(cell, rungs->front(), is_caught);
    if (place < sweep_depths.back()) rungs->back() = rungs->front();
  }
}

/// The judgements that the rounded truth gets, as far as it has one.
std::vector<oracles::Judgement> plant_in(SweepTable& table, const Program& program,
                                         std::int64_t place) {
  std::vector<oracles::Judgement> judgements;
  reference::Values values = reference::inputs_of(program);
  const Conventions conventions;
  try {
    for (std::size_t step = 0; step < program.steps.size(); ++step) {
      const reference::Truth truth =
          reference::evaluate(program, step, reference::lookup_in(values));
      const std::vector<Literal> answers = scaled_answers(truth, 0);
      for (std::size_t i = 0; i < answers.size(); ++i)
        values[program.steps[step].results[i]] = answers[i];
      const oracles::StepContext at{program, step, values, conventions};
      judgements.push_back(oracles::judge_results(at, truth, answers));
      plant(table, at, truth, place);
    }
  } catch (const std::logic_error& unspecified) {
    judgements.push_back({Verdict::undecided, unspecified.what()});
  }
  return judgements;
}

SweepTable sweep_of(const Signature* op, fuzz::Plan plan) {
  plan.scope.operators = {op};
  plan.depth = sweep_depths.front();
  const fuzz::Block block = fuzz::Block::of(plan, 0);
  fuzz::Explorer explorer(block);
  SweepTable table;
  for (std::int64_t first = 0; first < block.count; first += fuzz::round_size) {
    std::vector<fuzz::Case> round;
    round.reserve(fuzz::round_size);
    for (std::int64_t i = 0; i < fuzz::round_size; ++i) round.push_back(explorer.draw(first + i));
    for (std::int64_t i = 0; i < fuzz::round_size; ++i) {
      if (const auto* program = std::get_if<Program>(&round[i]))
        explorer.learn(*program, plant_in(table, *program, first + i));
    }
  }
  return table;
}

}  // namespace

SweepTable sweep(const fuzz::Plan& plan) {
  std::atomic<std::size_t> next = 0;
  std::vector<std::future<SweepTable>> jobs(plan.jobs);
  for (std::future<SweepTable>& job : jobs) {
    job = std::async(std::launch::async, [&] {
      SweepTable part;
      for (std::size_t i = next++; i < plan.scope.operators.size(); i = next++)
        part.merge(sweep_of(plan.scope.operators[i], plan));
      return part;
    });
  }
  SweepTable table;
  for (std::future<SweepTable>& job : jobs) table.merge(job.get());
  return table;
}

}  // namespace assay::mutants
