#include "assay/properties/generate/schedule.hpp"

#include <algorithm>

#include "assay/core/storages.hpp"
#include "assay/properties/generate/calls.hpp"
#include "assay/properties/generate/chain.hpp"
#include "assay/properties/generate/derivatives.hpp"
#include "assay/properties/generate/graphs.hpp"
#include "assay/properties/generate/hazards.hpp"
#include "assay/properties/generate/pairs.hpp"
#include "assay/properties/generate/patterns.hpp"
#include "assay/properties/generate/programs.hpp"
#include "assay/properties/shrink/names.hpp"

namespace assay::properties {
namespace {

using Kind = Schedule::Kind;
using enum Schedule::Kind;

/// With the calls that each gets. What a hazard shows does not turn on the values.
constexpr std::pair<Kind, std::int64_t> slot_table[]{
    {pair, 5},          {hazard, 2}, {single, 8},  {pattern, 3},       {pair, 5},
    {moving_hazard, 2}, {chain, 5},  {hazard, 2},  {pair, 5},          {graph, 7},
    {moving_hazard, 2}, {single, 8}, {pattern, 3}, {moving_hazard, 2}, {pair, 5}};

constexpr double gradient_share = 0.35;
/// A second size makes a compiler work out every size as a formula, which is slow.
constexpr double resized_share = 0.04;
/// Half of a short program's cost is that of having a graph. But one that the compiler refuses
/// takes its neighbours with it, so some stay alone.
constexpr double shared_graph_share = 0.7;
constexpr std::size_t programs_in_a_graph = 4;

bool has_mode(const Scope& scope, std::string_view mode) {
  return std::ranges::count(scope.modes, mode) > 0;
}

/// Each family of dtypes has its own code. Inductor leaves complex numbers to the eager kernels.
DType draw_family_dtype(Random& random, const Scope& scope, bool is_exact_wanted) {
  using enum DType;
  for (int tries = 0; tries < 20; ++tries) {
    const DType dtype = is_exact_wanted ? random.pick({boolean, u8, i8, u8, i8, i16, i32, i64})
                        : random.chance(0.04) ? random.pick({c64, c128})
                                              : random.pick({f32, f32, f32, f32, f64, f16, bf16});
    if (std::ranges::count(scope.dtypes, dtype) > 0) return dtype;
  }
  return random.pick(scope.dtypes);
}

/// The features of one try at a program of that kind, which opens with `op` if that is not null.
Swarm draw_short_swarm(Random& random, const Scope& scope, Kind kind, const Signature* op) {
  const oracles::Restriction& takes = restriction_in(scope, op != nullptr ? *op : vjp_signature());
  const bool is_plain = kind == pattern || kind == hazard || kind == moving_hazard;
  Swarm swarm = is_plain ? Swarm{.layouts = random.chance(0.25), .broadcasting = random.chance(0.3)}
                         : Swarm::draw(random, op->traits);
  swarm.scale = random.chance(kind == pair ? 0.75 : 0.45) ? Scale::vector : Scale::tiny;
  swarm.permutations = random.chance(kind == hazard || kind == moving_hazard ? 0.1 : 0.3);
  swarm.layouts = (swarm.layouts || swarm.permutations) && takes.strided;
  swarm.empty_axes &= swarm.scale == Scale::tiny && takes.empty;
  swarm.broadcasting &= takes.broadcasting;
  swarm.mixed_dtypes &= takes.mixed_dtypes;
  swarm.non_finite &= takes.non_finite;
  // A compiler that refuses the short spelling would otherwise never get a square window.
  swarm.spells_every_axis = random.chance(0.85);
  return swarm;
}

/// Compilers drop or fold a term whose factor is 0 or 1.
bool append_single(Draft& draft, const Signature& op) {
  auto [step, results] = propose_step(draft, op);
  for (std::size_t i = 0; i < op.parameters.size(); ++i) {
    const Parameter& parameter = op.parameters[i];
    if (parameter.takes == Takes::number && parameter.fallback && draft.random.chance(0.3))
      step.arguments[i] = whole(draft.random.pick({0, 0, 0, 1, -1}));
  }
  return draft.append(std::move(step), results);
}

bool append_chain(Draft& draft, const Signature& op) {
  if (!append_single(draft, op)) return false;
  for (std::int64_t left = draft.random.pick({1, 1, 2, 3}); left > 0; --left) {
    if (!append_reader(draft, *draft.random.pick(draft.scope.operators))) return false;
  }
  return true;
}

/// What one program is to hold. `variant` counts hazards, or kinds of reader.
struct Aim {
  Kind kind;
  const Signature* op;
  std::size_t variant;
};

bool append_aimed(Draft& draft, const Aim& aim, bool differentiates) {
  bool is_made = false;
  switch (aim.kind) {
    case hazard:
    case moving_hazard: {
      const bool writes = draft.scope.declaration->capabilities.contains(oracles::writes);
      // A compiler has a rule of its own for a write through each view.
      const bool writes_through =
          aim.op != nullptr && aim.op->traits.view && draft.random.chance(0.3);
      const Hazard which = !writes          ? Hazard::result_shifted
                           : writes_through ? Hazard::result_written
                                            : static_cast<Hazard>(aim.variant % hazard_count);
      if (which == Hazard::written_when_saved)
        return has_mode(draft.scope, "vjp") && append_hazard(draft, which, aim.op);
      is_made = append_hazard(draft, which, aim.op);
      break;
    }
    case pair:
      is_made = append_pair(draft, *aim.op, reader_kinds()[aim.variant % reader_kinds().size()]);
      break;
    case pattern: is_made = append_pattern(draft); break;
    case chain: is_made = append_chain(draft, *aim.op); break;
    default: is_made = append_single(draft, *aim.op);
  }
  return is_made && !draft.program().steps.empty() &&
         append_derivatives(draft, differentiates ? "vjp" : "value");
}

std::optional<Program> draw_alone(Random& random, const Scope& scope, const Aim& aim) {
  const bool is_plain = aim.kind == pattern || aim.kind == hazard || aim.kind == moving_hazard;
  const bool wants_gradient =
      has_mode(scope, "vjp") && random.chance(gradient_share / (is_plain ? 2 : 1));
  for (int tries = 0; tries < (aim.kind == pattern ? 40 : 10); ++tries) {
    const bool differentiates = !has_mode(scope, "value") || (wants_gradient && tries < 4);
    const DType dtype =
        aim.op != nullptr && aim.op->takes_storage_dtypes() && !scope.storage_dtypes.empty() &&
                !is_plain && random.chance(aim.op->family == Family::narrow ? 1 : 0.04)
            ? random.pick(scope.storage_dtypes)
            : draw_family_dtype(random, scope,
                                !differentiates && random.chance(is_plain ? 0.15 : 0.45));
    Draft draft(random, scope, draw_short_swarm(random, scope, aim.kind, aim.op), dtype);
    if (!append_aimed(draft, aim, differentiates) ||
        std::ranges::count(draft.program().steps, false, &Step::is_derivative) > scope.max_steps)
      continue;
    const Program program = with_few_outputs(draft.program(), random);
    if (random.chance(0.6)) {
      Program again = with_moved_overlap(program, random);
      if (!again.earlier_calls.empty() && runs(again)) return again;
    }
    return random.chance(resized_share) ? after_another_size(program, random) : program;
  }
  return std::nullopt;
}

/// Whether what its neighbours in a graph do is nothing to it, and the other way round.
bool can_share_a_graph(const Program& program) {
  return program.earlier_calls.empty() && !uses_memory(program) &&
         std::ranges::all_of(program.steps, [](const Step& step) {
           return !step.is_derivative() && step.op->traits.writes_if.empty();
         });
}

void add_beside(Program& graph, Program other, std::size_t number) {
  Renaming renaming = plain_names(other);
  for (auto& [old, name] : renaming) name = old + "_" + std::to_string(number);
  for (Input& input : other.inputs) input.name = renaming.at(input.name);
  for (Step& step : other.steps) {
    rename(step, renaming);
    for (std::string& result : step.results) result = renaming.at(result);
  }
  std::ranges::move(other.inputs, std::back_inserter(graph.inputs));
  std::ranges::move(other.steps, std::back_inserter(graph.steps));
  for (const std::string& output : other.outputs) graph.outputs.push_back(renaming.at(output));
}

/// Programs of one operator may share a graph. The shrinker splits one that fails.
std::optional<Program> draw_aimed(Random& random, const Scope& scope, Aim aim) {
  std::optional<Program> graph = draw_alone(random, scope, aim);
  if (!graph || (aim.kind != single && aim.kind != pair && aim.kind != chain) ||
      !can_share_a_graph(*graph) || !random.chance(shared_graph_share))
    return graph;
  Scope values_only = scope;
  values_only.modes = {"value"};
  for (std::size_t number = 1; number < programs_in_a_graph; ++number) {
    aim.variant += 3;
    const std::optional<Program> other = draw_alone(random, values_only, aim);
    if (other && can_share_a_graph(*other) &&
        std::ssize(graph->steps) + std::ssize(other->steps) <= scope.max_steps)
      add_beside(*graph, *other, number);
  }
  return graph;
}

}  // namespace

Schedule::Schedule(std::uint64_t seed, const Scope& scope)
    : seed_(seed), scope_(for_graphs(scope)), operators_(scope.operators) {
  for (const Signature* op : operators_) {
    // More parameters make more paths.
    weighted_.insert(weighted_.end(), std::min<std::size_t>(op->parameters.size() / 2 + 1, 4), op);
    if (op->family == Family::shape || op->family == Family::indexing ||
        uses_memory(Step{.op = op}))
      movers_.insert(movers_.end(), op->traits.view ? 2 : 1, op);
  }
  movers_.insert(movers_.end(), movers_.size() / 2 + 1, nullptr);
  Random random(seed);
  for (auto* order : {&operators_, &weighted_, &movers_}) random.shuffle(*order);
  for (const auto& [kind, calls] : slot_table) {
    slots_.push_back({kind, period_, std::ranges::count(slots_, kind, &Slot::kind)});
    period_ += std::min(calls, scope.declaration->calls_per_program);
  }
}

std::optional<Program> Schedule::draw(std::int64_t number) {
  const std::int64_t place = number % period_;
  const Slot& slot = std::ranges::upper_bound(slots_, place, {}, &Slot::first_case)[-1];
  const std::int64_t call = place - slot.first_case;
  const std::uint64_t seed = Random(Random(~seed_).next() + number - call).next();
  if (std::exchange(first_case_, number - call) != number - call) {
    const std::int64_t each_period = std::ranges::count(slots_, slot.kind, &Slot::kind);
    program_ =
        draw_program(slot.kind, number / period_ * each_period + slot.earlier_of_its_kind, seed);
  }
  if (!program_ || call == 0) return program_;
  return with_other_values(*program_, seed, call, scope_);
}

std::optional<Program> Schedule::draw_program(Kind kind, std::int64_t turn,
                                              std::uint64_t seed) const {
  Random random(seed);
  if (operators_.empty() || scope_.dtypes.empty()) return std::nullopt;
  if (kind == graph || !(has_mode(scope_, "value") || has_mode(scope_, "vjp")))
    return draw_graph(random.next(), scope_);
  const auto& order = kind == moving_hazard ? movers_ : kind == single ? weighted_ : operators_;
  // Each kind starts elsewhere in the order. An operator gets the next variant on each of its
  // turns.
  const std::size_t place =
      (turn + static_cast<std::size_t>(kind) * order.size() / 5) % order.size();
  Aim aim{kind, kind == pattern ? nullptr : order[place], place + turn / order.size()};
  if (auto program = draw_aimed(random, scope_, aim)) return program;
  // The turn is not lost where the scope or the operator has no such program.
  for (const Kind other : {kind, pattern, hazard, chain, single}) {
    if ((other == pattern && operators_.size() > 20) ||
        (other == hazard && kind != hazard && random.chance(0.5)))
      continue;
    const Signature* op = aim.op != nullptr || other == kind ? aim.op : random.pick(operators_);
    if (auto program = draw_aimed(random, scope_,
                                  {other, other == pattern ? nullptr : op, random.below(1000)}))
      return program;
  }
  return draw_graph(random.next(), scope_);
}

}  // namespace assay::properties
