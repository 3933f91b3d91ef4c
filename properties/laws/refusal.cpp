// The laws under refusal/: an invalid step is refused, and crashes nothing.

#include "assay/properties/laws/refusal.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "assay/oracles/judging/restrictions.hpp"
#include "assay/properties/laws/catalogue.hpp"
#include "assay/properties/shrink/shrink.hpp"

namespace assay::properties {
namespace {

using oracles::Judgement;
using oracles::Stop;

bool declares(const oracles::Declaration& declaration, const Program& program) {
  const reference::Values inputs = reference::inputs_of(program);
  return oracles::undeclared(declaration, program, program.steps.size() - 1,
                             reference::lookup_in(inputs))
      .empty();
}

template <Damage (*kind)()>
std::optional<Program> draw_with(Random& random, const Scope& scope) {
  return draw_damaged(random, scope, kind());
}

}  // namespace

std::optional<reference::Invalid> fault_of(const Program& program) {
  reference::Values values = reference::inputs_of(program);
  for (std::size_t step = 0; step < program.steps.size(); ++step) {
    try {
      reference::advance(program, step, values);
    } catch (const reference::Invalid& invalid) {
      // Limits are the reference's own, and naming the results is the notation's business.
      const bool binds_libraries = !invalid.rule.starts_with("limit.") && invalid.rule != "results";
      if (step + 1 == program.steps.size() && binds_libraries) return invalid;
      break;
    } catch (const reference::Unspecified&) {
      break;
    }
  }
  return std::nullopt;
}

constexpr Premise invalid_step{
    "a program whose last step, and no other, is invalid",
    [](const Program& program) { return is_well_formed(program) && fault_of(program); },
    [](const Program& program) { return fault_of(program)->rule; }};

std::optional<Program> draw_damaged(Random& random, const Scope& scope, const Damage& damage) {
  constexpr int most_blows = 4;
  Scope small = scope;
  small.max_elements = std::min<std::int64_t>(scope.max_elements, 200);
  const std::optional<Program> valid = draw_step(random, small, damage.suits);
  std::optional<Program> damaged;
  for (int blows = 0; valid && blows < most_blows && !(damaged && fault_of(*damaged)); ++blows)
    damage.apply(random, scope, damaged.emplace(*valid));
  return damaged;
}

Judgement is_refused(const Subject& subject, const Program& program) {
  const oracles::Declaration& backend = subject.backend->declaration();
  if (!oracles::restriction_of(backend, *program.steps.back().op).refusals)
    return {Verdict::unsupported, backend.name + " does not declare refusals"};
  const oracles::Execution execution = subject.backend->run(program);
  if (!execution.stop) {
    return {Verdict::wrong,
            fmt::format("it accepted an invalid step: {}", fault_of(program)->what())};
  }
  const auto& [kind, message] = *execution.stop;
  if (kind == Stop::Kind::died || kind == Stop::Kind::hung) return {Verdict::crash, message};
  const bool is_last = execution.results.size() + 1 == program.steps.size();
  // PyTorch refuses a dtype by saying that the operator is not implemented for it.
  if (is_last && (kind == Stop::Kind::refused || declares(backend, program))) return {};
  if (kind == Stop::Kind::unsupported) return {Verdict::unsupported, message};
  return {Verdict::crash, "it refused a valid step: " + message};
}

std::vector<Law> refusal_laws() {
  return erased({
      {"refusal/shape", "A step whose sizes or ranks do not fit is refused", invalid_step,
       draw_with<shape_damage>, is_refused},
      {"refusal/dim", "A step with a dim out of range, or one repeated, is refused", invalid_step,
       draw_with<dim_damage>, is_refused},
      {"refusal/index", "A step with a position out of range, or a malformed index, is refused",
       invalid_step, draw_with<index_damage>, is_refused},
      {"refusal/dtype", "A step on a dtype that its operator does not take is refused",
       invalid_step, draw_with<dtype_damage>, is_refused},
  });
}

}  // namespace assay::properties
