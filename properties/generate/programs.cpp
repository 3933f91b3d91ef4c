#include "assay/properties/generate/programs.hpp"

#include <algorithm>

#include "assay/core/storages.hpp"
#include "assay/properties/generate/derivatives.hpp"
#include "assay/properties/generate/recipes.hpp"
#include "assay/properties/generate/values.hpp"

namespace assay::properties {
namespace {

DType draw_dtype(Random& random, const std::vector<DType>& dtypes, bool differentiable) {
  DType dtype = random.pick(dtypes);
  // Most defects are in rounding, so exact dtypes get less than their even share.
  for (int redraws = differentiable ? 30 : 1; redraws > 0 && !is_inexact(dtype); --redraws)
    dtype = random.pick(dtypes);
  return dtype;
}

Swarm restricted(Swarm swarm, const oracles::Restriction& restriction) {
  swarm.layouts &= restriction.strided;
  swarm.broadcasting &= restriction.broadcasting;
  swarm.mixed_dtypes &= restriction.mixed_dtypes;
  swarm.empty_axes &= restriction.empty;
  swarm.non_finite &= restriction.non_finite;
  return swarm;
}

std::vector<DType> dtypes_for(const Scope& scope, const Signature& op) {
  const oracles::Restriction& restriction = restriction_in(scope, op);
  std::vector<DType> dtypes = scope.dtypes;
  if (op.takes_storage_dtypes())
    dtypes.insert(dtypes.end(), scope.storage_dtypes.begin(), scope.storage_dtypes.end());
  std::erase_if(dtypes, [&](DType dtype) {
    return restriction.dtypes && std::ranges::count(*restriction.dtypes, dtype) == 0;
  });
  return dtypes;
}

}  // namespace

std::optional<Opening> draw_opening(Random& random, const Scope& scope, bool differentiable) {
  if (scope.operators.empty()) return std::nullopt;
  const Signature& op = *random.pick(scope.operators);
  const std::vector<DType> dtypes = dtypes_for(scope, op);
  if (dtypes.empty()) return std::nullopt;
  return Opening{&op, draw_dtype(random, dtypes, differentiable),
                 restricted(Swarm::draw(random, op.traits), restriction_in(scope, op))};
}

namespace {

std::optional<Program> try_program(Random& random, const Scope& scope, const Combination& aim) {
  const Signature& first = *aim.op;
  Swarm swarm = Swarm::draw(random, first.traits);
  swarm.layouts = aim.strided;
  Draft draft(random, scope, restricted(swarm, restriction_in(scope, first)), aim.dtype);
  bool started = try_step(draft, first);
  if (!started) started = try_step(draft, first);
  if (!started) return std::nullopt;
  const bool single = swarm.scale >= Scale::lengthy || random.chance(0.6);
  const std::int64_t steps =
      single ? 1 : random.between(std::min<std::int64_t>(2, scope.max_steps), scope.max_steps);
  for (std::int64_t tries = 3 * steps; tries > 0 && std::ssize(draft.program().steps) < steps;
       --tries) {
    try_step(draft, *random.pick(scope.operators));
  }
  if (!append_derivatives(draft, aim.mode)) return std::nullopt;
  return draft.program();
}

}  // namespace

Scope Scope::everything() {
  Scope scope{.dtypes = {all_dtypes.begin(), all_dtypes.end()},
              .modes = {all_modes.begin(), all_modes.end()}};
  std::ranges::copy_if(stored_dtypes, std::back_inserter(scope.storage_dtypes), is_8_bit_float);
  for (const Signature& op : assay::operators()) scope.operators.push_back(&op);
  return scope;
}

Scope Scope::within(const oracles::Declaration& backend) const {
  const auto lacks = [](const auto& declared, const auto& item) {
    return std::ranges::count(declared, item) == 0;
  };
  Scope part = *this;
  std::erase_if(part.operators, [&](const Signature* op) {
    return uses_memory(Step{.op = op}) ? !backend.capabilities.contains(oracles::writes)
                                       : lacks(backend.operators, op->name);
  });
  for (std::vector<DType>* list : {&part.dtypes, &part.storage_dtypes})
    std::erase_if(*list, [&](DType dtype) { return lacks(backend.dtypes, dtype); });
  std::erase_if(part.modes, [&](const std::string& mode) { return lacks(backend.modes, mode); });
  part.declaration = std::make_shared<const oracles::Declaration>(backend);
  return part;
}

std::optional<Program> draw_program(std::uint64_t seed, const Scope& scope) {
  if (scope.operators.empty() || scope.dtypes.empty() || scope.modes.empty()) return std::nullopt;
  Random random(seed);
  const bool has_values = std::ranges::count(scope.modes, "value") > 0;
  for (int operators = 0; operators < 20; ++operators) {
    // An operator is tried several times, or those that are hard to satisfy would be rare.
    const Signature& first = *random.pick(scope.operators);
    const std::string mode = has_values && random.chance(0.4) ? "value" : random.pick(scope.modes);
    const std::vector<DType> dtypes = dtypes_for(scope, first);
    for (int tries = 0; tries < 6 && !dtypes.empty(); ++tries) {
      const Combination aim{&first, draw_dtype(random, dtypes, mode != "value"), mode,
                            random.chance(0.5)};
      if (auto program = try_program(random, scope, aim)) return program;
    }
  }
  return std::nullopt;
}

Combination Combination::of(const Program& program) {
  const auto is_strided = [](const Input& input) { return !input.literal.is_dense(); };
  return {program.steps.front().op,
          program.inputs.empty() ? DType::f32 : program.inputs.front().literal.dtype,
          mode_of(program, program.steps.size() - 1),
          std::ranges::any_of(program.inputs, is_strided)};
}

std::optional<Program> draw_program_of(const Combination& aim, std::uint64_t seed,
                                       const Scope& scope) {
  if (std::ranges::count(dtypes_for(scope, *aim.op), aim.dtype) == 0) return std::nullopt;
  Random random(seed);
  return try_program(random, scope, aim);
}

void draw_missing_values(Program& program, std::uint64_t seed) {
  Random random(seed);
  const auto complete = [&](std::vector<Input>& inputs) {
    for (Input& input : inputs) {
      if (!std::exchange(input.awaits_values, false)) continue;
      Literal& x = input.literal;
      x = Literal::of(x.dtype, x.shape,
                      draw_values(random, {}, x.dtype, x.size(), Domain::everywhere), x.layout);
    }
    settle(inputs);
  };
  complete(program.inputs);
  std::ranges::for_each(program.earlier_calls, complete);
}

}  // namespace assay::properties
