#include "assay/oracles/judging/judge.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "assay/core/storages.hpp"
#include "assay/oracles/judging/final_state.hpp"
#include "assay/oracles/judging/hidden_lacks.hpp"
#include "assay/oracles/judging/restrictions.hpp"
#include "assay/oracles/judging/statistics.hpp"
#include "assay/oracles/judging/step_verdict.hpp"
#include "assay/oracles/judging/tiles.hpp"
#include "assay/oracles/judging/writes.hpp"

namespace assay::oracles {
namespace {

bool is_fatal(const Stop& stop) {
  return stop.kind == Stop::Kind::died || stop.kind == Stop::Kind::hung;
}

Judgement on_valid_step(const Stop& stop) {
  return {Verdict::crash, (is_fatal(stop) ? "" : "it refused a valid step: ") + stop.message};
}

Judgement on_invalid_step(const reference::Invalid& invalid, const Stop* stop) {
  if (stop == nullptr)
    return {Verdict::wrong, fmt::format("it accepted an invalid step: {}", invalid.what())};
  return is_fatal(*stop) ? Judgement{Verdict::crash, stop->message} : Judgement{};
}

std::optional<DType> dtype_of(const Step& step, const reference::Values& values) {
  for (std::size_t i = step.is_derivative() ? 1 : 0; i < step.arguments.size(); ++i) {
    const Argument& argument = step.arguments[i];
    if (argument.is<DType>()) return argument.as<DType>();
    const std::vector<std::string> names = argument.names();
    const auto found = names.empty() ? values.end() : values.find(names.front());
    if (found != values.end() && !step.op->parameters[i].selects(found->second.dtype))
      return found->second.dtype;
  }
  const auto result = values.find(step.results.front());
  return result == values.end() ? std::nullopt : std::optional(result->second.dtype);
}

/// The first bad step names the culprit: a derivative of it may only be passing its error on.
bool differentiates_a_failure(const Program& program, std::size_t step,
                              const std::vector<Judgement>& judgements) {
  return program.steps[step].is_derivative() &&
         std::ranges::any_of(differentiated_steps(program, step), [&](std::size_t inner) {
           return is_finding(judgements[inner].verdict);
         });
}

bool turns_on_hidden_rounding(const Step& step, const reference::Truth& truth,
                              const reference::Values& values) {
  const auto is_hidden = [&](const std::string& name) { return !values.contains(name); };
  return !std::ranges::all_of(truth, is_inexact, &reference::TrueTensor::dtype) &&
         std::ranges::any_of(step.operands(), is_hidden);
}

bool reads(const Step& reader, const Step& source) {
  const std::vector<std::string> operands = reader.operands();
  return std::ranges::find_first_of(operands, source.results) != operands.end();
}

/// Then an input may have changed through a view of it.
bool has_indirect_write(const Program& program) {
  return std::ranges::any_of(program.steps, [&](const Step& step) {
    return !written_by(step).empty() && meets_a_write(program, step);
  });
}

/// `seen` are the steps that wrote what was found right at the end.
void settle_fused_steps(const Program& program, const Execution& execution,
                        const std::set<std::size_t>& seen, std::vector<Judgement>& judgements) {
  for (std::size_t step = std::min(judgements.size(), execution.results.size()); step-- > 0;) {
    if (!execution.results[step].empty() || judgements[step].verdict != Verdict::ok) continue;
    if (seen.contains(step)) continue;
    std::vector<Verdict> readers;
    for (std::size_t later = step + 1; later < judgements.size(); ++later) {
      if (reads(program.steps[later], program.steps[step]))
        readers.push_back(judgements[later].verdict);
    }
    if (!readers.empty() && std::ranges::count(readers, Verdict::ok) == std::ssize(readers))
      continue;
    judgements[step].verdict = Verdict::undecided;
    judgements[step].reason = "it was fused into a step that did not pass";
  }
}

/// A failure is laid on the last step that wrote there. Returns the steps whose writes were right.
std::set<std::size_t> enter(const std::vector<FinalJudgement>& finals,
                            std::vector<Judgement>& judgements) {
  std::set<std::size_t> seen;
  for (const auto& [steps, judgement] : finals) {
    if (judgement.verdict == Verdict::ok) seen.insert(steps.begin(), steps.end());
    Judgement& blamed = judgements[steps.back()];
    if (!is_finding(judgement.verdict) || is_finding(blamed.verdict)) continue;
    const std::optional<DType> dtype = blamed.dtype;
    blamed = judgement;
    blamed.dtype = dtype;
    blamed.is_joint = true;
  }
  return seen;
}

}  // namespace

reference::Values values_of(const Program& program, const Execution& execution) {
  reference::Values values = reference::inputs_of(program);
  for (std::size_t step = 0; step < execution.results.size(); ++step) {
    const std::vector<std::string>& names = program.steps[step].results;
    for (std::size_t i = 0; i < std::min(names.size(), execution.results[step].size()); ++i) {
      values.emplace(names[i], execution.results[step][i]);
    }
  }
  return values;
}

Judge::Judge(const Program& program, Foresight* foresight)
    : program_(program),
      foresight_(uses_memory(program) ? nullptr : foresight),
      updates_statistics_(std::ranges::any_of(
          program.steps, [](const Step& step) { return !written_by(step).empty(); })),
      remembered_(program.steps.size()) {}

const reference::Truth& Judge::truth_of(std::size_t step, const reference::Values& values,
                                        const Conventions& conventions) {
  std::optional<KeptTruth>& last = remembered_[step];
  if (last && !last->holds_for(values, conventions)) last.reset();
  if (!last && foresight_ != nullptr)
    last = foresight_->take(program_.steps[step], values, conventions);
  if (!last) last.emplace(program_, step, values, conventions);
  return last->truth();
}

Judgement Judge::judge_step(std::size_t step, const Execution& execution,
                            const reference::Values& values, const Declaration& backend) {
  const Conventions& conventions = backend.conventions;
  const Stop* stop = step == execution.results.size() ? &*execution.stop : nullptr;
  if (stop != nullptr && stop->kind == Stop::Kind::unsupported)
    return {Verdict::unsupported, stop->message};
  try {
    if (updates_statistics_ && meets_a_write(program_, program_.steps[step]))
      throw reference::NotModelled("running statistics that are not an input of their own");
    // The steps that read it work it out again. A program that was cut short has other writes.
    const bool is_hidden = stop == nullptr && execution.results[step].empty();
    if (conventions.hides_steps && is_hidden && !execution.stop) return {};
    if (conventions.hides_steps && !is_hidden && stop == nullptr && execution.stop &&
        program_.writes())
      return {Verdict::undecided, "the program did not reach its last write"};
    const auto is_input = [&](const std::string& name) {
      return program_.find_input(name) != nullptr;
    };
    if (const auto tiling = Tiling::of(program_, step, reference::lookup_in(values));
        tiling && (!conventions.hides_steps ||
                   std::ranges::all_of(program_.steps[step].operands(), is_input))) {
      if (stop == nullptr)
        return is_hidden ? Judgement{} : tiling->judge(execution.results[step], conventions);
      tiling->result_types(conventions);
      return on_valid_step(*stop);
    }
    const reference::Truth& truth = truth_of(step, values, conventions);
    if (is_hidden) return {};
    if (stop == nullptr && !conventions.hides_steps &&
        turns_on_hidden_rounding(program_.steps[step], truth, values))
      return {Verdict::undecided, "its exact result turns on a value that was fused away"};
    if (stop != nullptr) return on_valid_step(*stop);
    Judgement judgement =
        judge_results({program_, step, values, conventions}, truth, execution.results[step]);
    if (!judgement.mismatch || !conventions.hides_steps || backend.restrictions.empty())
      return judgement;
    return judge_beside_hidden_lacks(backend, {program_, step, values, conventions}, truth,
                                     execution.results[step])
        .value_or(judgement);
  } catch (const reference::Invalid& invalid) {
    if (!restriction_of(backend, *program_.steps[step].op).refusals)
      return {Verdict::unsupported, backend.name + " does not declare refusals"};
    return on_invalid_step(invalid, stop);
  } catch (const reference::Undefined& undefined) {
    const std::string end =
        stop != nullptr && is_fatal(*stop) ? ", on which the back end crashed" : "";
    return {Verdict::undecided, fmt::format("undefined: {}{}", undefined.what(), end)};
  } catch (const reference::NotModelled& gap) {
    if (stop != nullptr && is_fatal(*stop)) return {Verdict::crash, stop->message};
    return {Verdict::undecided, fmt::format("not modelled: {}", gap.what())};
  }
}

std::vector<Judgement> Judge::operator()(const Execution& execution, const Declaration& backend) {
  const reference::Values values = values_of(program_, execution);
  const std::size_t reached =
      std::min(program_.steps.size(), execution.results.size() + (execution.stop ? 1 : 0));
  std::vector<Judgement> judgements;
  for (std::size_t step = 0; step < reached; ++step) {
    judgements.push_back(judge_step(step, execution, values, backend));
    if (Judgement& own = judgements.back(); own.verdict == Verdict::ok &&
                                            step < execution.results.size() &&
                                            !written_by(program_.steps[step]).empty()) {
      const Judgement left =
          judge_statistics(program_, step, execution, values, backend.conventions);
      own.open_elements += left.open_elements;
      if (is_finding(left.verdict)) own = left;
    }
    if (judgements.back().mismatch && differentiates_a_failure(program_, step, judgements)) {
      judgements.back() = {Verdict::undecided, "it differentiates a step that failed"};
    }
    judgements.back().dtype = dtype_of(program_.steps[step], values);
    if (!judgements.back().dtype && backend.fuses && !program_.inputs.empty())
      judgements.back().dtype = program_.inputs.front().literal.dtype;
    judgements.back().is_joint = backend.conventions.hides_steps;
    judgements.back().hung =
        step == execution.results.size() && execution.stop->kind == Stop::Kind::hung;
    // After a result of the wrong form, later steps are no longer the ones that were written.
    if (judgements.back().verdict == Verdict::wrong && !judgements.back().mismatch) break;
  }
  std::set<std::size_t> seen;
  if (execution.aftermath && !execution.stop &&
      std::ranges::none_of(judgements, is_finding, &Judgement::verdict))
    seen = enter(judge_final_state(program_, *execution.aftermath, values, backend.conventions),
                 judgements);
  settle_fused_steps(program_, execution, seen, judgements);
  if (judgements.size() < reached || program_.writes()) return judgements;
  const auto modified =
      std::ranges::find_if(execution.modified_inputs,
                           [&](const std::string& name) { return !is_written(program_, name); });
  if (modified != execution.modified_inputs.end() && !execution.results.empty() &&
      !has_indirect_write(program_)) {
    // The first step that reads it is blamed.
    std::size_t step = 0;
    while (step + 1 < execution.results.size() &&
           std::ranges::count(program_.steps[step].operands(), *modified) == 0)
      ++step;
    judgements[step] = {Verdict::wrong, "it modified an input", {}, judgements[step].dtype};
  }
  return judgements;
}

std::vector<Judgement> judge(Backend& backend, const Program& program) {
  return Judge(program)(backend.run(program), backend.declaration());
}

}  // namespace assay::oracles
