#include "assay/oracles/judging/final_state.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "assay/core/storages.hpp"
#include "assay/oracles/judging/step_verdict.hpp"
#include "assay/oracles/judging/writes.hpp"
#include "assay/reference/interpreter.hpp"

namespace assay::oracles {
namespace {

using Homes = std::map<std::string, reference::Home>;

/// The step that makes a result, or that first reads an input.
std::size_t first_step_with(const Program& program, const std::string& name) {
  const auto found = std::ranges::find_if(program.steps, [&](const Step& step) {
    return std::ranges::count(step.results, name) + std::ranges::count(step.operands(), name) > 0;
  });
  return found == program.steps.end() ? 0 : found - program.steps.begin();
}

std::vector<std::size_t> writers_of(const Program& program, const Homes& homes,
                                    const std::string& name) {
  std::vector<std::size_t> steps;
  const bool is_input = program.find_input(name) != nullptr;
  for (std::size_t i = is_input ? 0 : first_step_with(program, name) + 1; i < program.steps.size();
       ++i) {
    const Step& step = program.steps[i];
    if (step.writes() && homes.at(step.target()).family == homes.at(name).family)
      steps.push_back(i);
  }
  return steps;
}

/// The program without its derivatives, and with a last step that reads what is left in a tensor.
Program with_last_look(Program program, const std::string& name) {
  program.steps.erase(std::ranges::find_if(program.steps, &Step::is_derivative),
                      program.steps.end());
  Step look{{""}, find_signature("clone"), {{Name{name}}}};
  if (const Input* input = program.find_input(name)) {
    // The first input on a storage may be empty, so a vector over all of it is added.
    program.inputs.push_back({" ", whole_storage(program.inputs, *input), false, name});
    look.arguments = {{Name{" "}}};
  }
  program.steps.push_back(std::move(look));
  return program;
}

Judgement judge_final(const Program& whole, const std::string& name, const Literal& actual,
                      reference::Values values, const Conventions& conventions) try {
  const Program program = with_last_look(whole, name);
  values.emplace(program.inputs.back().name, program.inputs.back().literal);
  const std::size_t last = program.steps.size() - 1;
  const reference::Truth truth =
      reference::evaluate(program, last, reference::lookup_in(values), {conventions});
  Judgement judgement = judge_results({program, last, values, conventions}, truth, {&actual, 1});
  if (judgement.mismatch) judgement.mismatch->left_in = name;
  if (is_finding(judgement.verdict)) judgement.reason += ", when the program has ended";
  return judgement;
} catch (const reference::Invalid& invalid) {
  return {Verdict::wrong, fmt::format("it accepted an invalid step: {}", invalid.what())};
} catch (const reference::Unspecified& gap) {
  return {Verdict::undecided, fmt::format("not modelled: {}", gap.what())};
}

std::optional<Misalias> first_misalias(const Program& program, const Aftermath& aftermath,
                                       const reference::Values& values, const Homes& homes) {
  const auto storage_of = [&](const std::string& name) {
    return aftermath.aliases.contains(name) ? aftermath.aliases.at(name) : name;
  };
  const auto is_shown = [&](const std::string& name) {
    return values.contains(name) && values.at(name).size() > 0;
  };
  std::vector<std::string> earlier;
  for (const Input& input : program.inputs) {
    if (is_shown(input.name)) earlier.push_back(input.name);
  }
  for (const Step& step : program.steps) {
    // A gradient may be the cotangent itself.
    if (step.is_derivative()) break;
    for (const std::string& name : step.results) {
      if (!is_shown(name)) continue;
      for (const std::string& other : earlier) {
        const bool shares = storage_of(name) == storage_of(other);
        if (shares ? homes.at(name).family != homes.at(other).family
                   : homes.at(name).storage == homes.at(other).storage)
          return Misalias{name, other, !shares};
      }
      earlier.push_back(name);
    }
  }
  return std::nullopt;
}

}  // namespace

std::vector<FinalJudgement> judge_final_state(const Program& program, const Aftermath& aftermath,
                                              const reference::Values& values,
                                              const Conventions& conventions) {
  Homes homes;
  try {
    homes = reference::homes_of(program, reference::lookup_in(values));
  } catch (const std::logic_error&) {
    return {};  // The step that has no agreed result says so itself.
  }
  // Running statistics are written too, and are judged with their step.
  const bool has_statistics = std::ranges::any_of(
      program.steps, [](const Step& step) { return !written_by(step).empty(); });

  if (has_statistics && !uses_memory(program)) return {};

  std::vector<FinalJudgement> found;
  for (const auto& [name, actual] : aftermath.finals) {
    if (has_statistics || !values.contains(name)) continue;
    const Input* input = program.find_input(name);
    std::vector<std::size_t> steps = writers_of(program, homes, name);
    const Literal before =
        input != nullptr ? whole_storage(program.inputs, *input) : values.at(name).dense();
    if (steps.empty() && actual.shape == before.shape && actual.dense() == before) continue;
    if (steps.empty()) steps = {first_step_with(program, name)};
    found.push_back({std::move(steps), judge_final(program, name, actual, values, conventions)});
  }
  if (const auto misalias = first_misalias(program, aftermath, values, homes)) {
    found.push_back({{first_step_with(program, misalias->result)},
                     {.verdict = Verdict::wrong,
                      .reason = misalias->should_share
                                    ? "its result should be a view, and has a storage of its own"
                                    : "its result should be new, and shares another's storage",
                      .misalias = misalias}});
  }
  return found;
}

}  // namespace assay::oracles
