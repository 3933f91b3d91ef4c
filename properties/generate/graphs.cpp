#include "assay/properties/generate/graphs.hpp"

#include <algorithm>

#include "assay/core/storages.hpp"
#include "assay/properties/generate/derivatives.hpp"
#include "assay/properties/generate/idioms.hpp"
#include "assay/properties/generate/programs.hpp"
#include "assay/properties/generate/recipes.hpp"
#include "assay/properties/generate/writing.hpp"

namespace assay::properties {
namespace {

/// Each program is judged many times, each output from the inputs on.
constexpr std::int64_t largest_in_a_graph = 600;

/// Users compile forward passes and their gradients, and seldom any other derivative.
std::string draw_mode(Random& random, const std::vector<std::string>& modes) {
  const std::string usual = random.chance(0.03) ? "" : random.chance(1.0 / 3) ? "vjp" : "value";
  return std::ranges::count(modes, usual) > 0 ? usual : random.pick(modes);
}

/// An earlier step again, and a step that reads both results.
void append_repeat(Draft& draft) {
  Step step = draft.random.pick(draft.program().steps);
  if (step.results.size() != 1) return;
  const Value first = draft.value(step.results.front());
  step.results.clear();
  if (draft.append(step, 1) && draft.random.chance(0.7))
    draft.put(draft.random.pick({"add", "mul", "sub"}), {first, draft.last()});
}

/// Of few operators, as in the gate, one graph holds many cases side by side.
void append_branches(Draft& draft) {
  const std::int64_t steps = std::min<std::int64_t>(draft.scope.max_steps, 6);
  const bool has_f32 = std::ranges::count(draft.scope.dtypes, DType::f32) > 0;
  for (std::int64_t tries = 0; tries < 4 * steps && std::ssize(draft.program().steps) < steps;
       ++tries) {
    const Signature& op = *draft.random.pick(draft.scope.operators);
    draft.focus = draft.fresh(has_f32 && tries % 2 == 1 ? DType::f32 : draft.dtype,
                              draft.shape(tries % 3 == 0 ? 0 : 2, 4), op.domain);
    try_step(draft, op);
  }
}

void append_graph_steps(Draft& draft, const Signature& first, std::int64_t steps) {
  Random& random = draft.random;
  const bool has_choice = draft.scope.max_steps > 1;
  if (has_choice && random.chance(0.2)) {
    append_fused_pattern(draft);
  } else if (has_choice && random.chance(0.08)) {
    append_identity(draft, draft.fresh(draft.dtype, draft.shape()));
  } else if (!try_step(draft, first)) {
    try_step(draft, first);
  }
  for (std::int64_t tries = 2 * steps;
       tries > 0 && !draft.program().steps.empty() && std::ssize(draft.program().steps) < steps;
       --tries) {
    const double turn = random.fraction();
    if (turn < 0.12) {
      append_identity(draft, random.chance(0.6)
                                 ? draft.last()
                                 : draft.value(draft.program().steps.front().results.front()));
    } else if (turn < 0.18) {
      append_repeat(draft);
    } else {
      // A branch of its own shares the cost of a graph, and keeps its values ordinary.
      if (turn < 0.4) draft.focus = draft.fresh(draft.dtype, draft.shape(1, 4));
      try_step(draft, *random.pick(draft.scope.operators));
    }
  }
}

}  // namespace

Scope for_graphs(Scope scope) {
  scope.has_gaps = false;
  scope.foresight.reset();
  scope.max_elements = std::min(scope.max_elements, largest_in_a_graph);
  return scope;
}

Program with_few_outputs(Program program, Random& random) {
  std::set<std::string> read;
  for (const Step& step : program.steps) {
    for (std::string& name : step.operands()) read.insert(std::move(name));
  }
  program.outputs.clear();
  for (const Step& step : program.steps) {
    for (const std::string& name : step.results) {
      const bool is_end = !read.contains(name) && !step.writes();
      if (is_end || random.chance(step.writes() ? 0.25 : 0.06)) program.outputs.push_back(name);
    }
  }
  if (program.outputs.empty()) program.outputs = program.steps.back().results;
  std::erase_if(program.inputs, [&](const Input& input) { return !read.contains(input.name); });
  return settled(std::move(program));
}

std::optional<Program> draw_graph(std::uint64_t seed, const Scope& whole) {
  Random random(seed);
  const Scope scope = for_graphs(whole);
  if (scope.modes.empty()) return std::nullopt;
  const std::string mode = draw_mode(random, scope.modes);
  const bool writes =
      scope.declaration && scope.declaration->capabilities.contains(oracles::writes) &&
      (mode == "value" || mode == "vjp") && random.chance(scope.operators.size() < 4 ? 0.2 : 0.4);
  for (int tries = 0; tries < 40; ++tries) {
    std::optional<Opening> opening = draw_opening(random, scope, mode != "value" && tries < 30);
    if (!opening) continue;
    // Inductor leaves complex numbers to the eager kernels.
    if (is_complex(opening->dtype) && tries < 20 && random.chance(0.8)) continue;
    Swarm& swarm = opening->swarm;
    swarm.scale = random.pick({Scale::tiny, Scale::tiny, Scale::vector});
    swarm.empty_axes &= swarm.scale == Scale::tiny;
    Draft draft(random, scope, swarm, opening->dtype);
    const std::int64_t steps = std::min(
        scope.max_steps, random.between(1, random.pick<std::int64_t>({2, 5, scope.max_steps})));
    if (writes && tries < 20) {
      if (!append_writing_steps(draft, *opening->op, steps, mode)) continue;
    } else if (scope.operators.size() < 4) {
      append_branches(draft);
    } else {
      append_graph_steps(draft, *opening->op, steps);
    }
    const auto count = std::ssize(draft.program().steps);
    if (count > 0 && count <= scope.max_steps &&
        append_derivatives(
            draft, tries < 30 || std::ranges::count(scope.modes, "value") == 0 ? mode : "value"))
      return with_few_outputs(draft.program(), random);
  }
  return std::nullopt;
}

}  // namespace assay::properties
