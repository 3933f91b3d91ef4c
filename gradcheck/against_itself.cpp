#include "assay/gradcheck/against_itself.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "assay/checking/failures.hpp"

namespace assay::gradcheck {
namespace {

using checking::Depth;
using checking::Failure;
using checking::Trial;

Result failed_result(const Failure& failure, const std::string& context) {
  Result result{.outcome = Outcome::fail, .reason = failure.reason};
  if (failure.kind == Failure::Kind::value) {
    result.discrepancy = {failure.subject,
                          failure.element,
                          context,
                          std::stod(failure.given),
                          std::strtod(failure.truth.c_str(), nullptr),
                          failure.misfit.allowance,
                          failure.hints};
  } else {
    result.reason = fmt::format("{}: {}\n{}\n{}", failure.subject, failure.reason, context,
                                fmt::join(failure.hints, "\n"));
  }
  return result;
}

}  // namespace

void set_up(checking::Problem& problem, const Function& function, const Leaves& inputs) {
  problem.kernel = problem.reference = as_callee(function, problem);
  problem.is_example = true;
  for (const Leaf& leaf : inputs)
    problem.plain.push_back(
        {.name = leaf.path, .values = problem.memory->copy(leaf.value), .requires_grad = leaf.wrt});
  problem.apply_options(problem.plain);
}

/// Its own narrow results must not count as rounding here.
Result against_float64(checking::Problem& problem, const std::string& mode) {
  const checking::SharedMemory::Scope scope(*problem.memory);
  const Trial plain{problem.options.seed, mode};
  problem.options.withdrawn = {"own-errors"};
  const checking::Judgement judgement = checking::Judge(problem, plain)(plain, Depth::measuring);
  problem.options.withdrawn.clear();
  if (judgement.failure) return failed_result(*judgement.failure, "");
  Result result{.reason = judgement.reason};
  for (const auto& [name, shown] : judgement.sensitivities)
    result.sensitivity = std::max(result.sensitivity.value_or(0), shown.scale);
  // A few elements in 16 bits show no less than 32 roundoffs, and float64 has shown the formula.
  if (result.sensitivity.value_or(HUGE_VAL) < 0.5) return result;
  result.outcome = Outcome::inconclusive;
  if (result.reason.empty())
    result.reason =
        "rounding could hide any error; use larger inputs, inside the function's domain";
  return result;
}

Result in_other_layouts(checking::Problem& problem, const std::string& mode) try {
  const checking::SharedMemory::Scope scope(*problem.memory);
  const Trial plain{1, mode};
  std::vector<Trial> trials{plain};
  trials.back().later = true;
  for (const char* layout : {"row-padded", "transposed", "at an offset"}) {
    if (!problem.facts.has_strides) break;
    trials.emplace_back(plain).layouts[checking::cotangents_name] = layout;
    for (const checking::Argument& each : problem.plain) {
      if (each.is_given()) trials.back().layouts[each.name] = layout;
    }
  }
  const auto where = [](const Trial& trial) {
    return trial.needs().empty() ? "" : fmt::format("where {}", fmt::join(trial.needs(), "; "));
  };
  checking::Judge judge(problem, plain);
  Result result;
  for (const Trial& trial : trials) {
    const checking::Judgement judgement = judge(trial, Depth::full);
    if (judgement.failure) {
      const checking::FailedTrial simplest = minimise(problem, judge, {trial, *judgement.failure});
      result = failed_result(simplest.failure, where(simplest.trial));
      break;
    }
    if (judgement.verdict != Verdict::ok)
      result.notes.push_back(fmt::format("not judged {}: {}",
                                         trial.later ? "beside a later call" : where(trial),
                                         judgement.reason));
  }
  result.title = "layouts and memory";
  return result;
} catch (const checking::NoTruth&) {
  return {.notes = {"other layouts were not tried, since the function does not run in float64"}};
}

}  // namespace assay::gradcheck
