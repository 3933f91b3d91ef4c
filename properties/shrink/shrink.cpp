#include "assay/properties/shrink/shrink.hpp"

#include <rapidcheck/Random.h>
#include <rapidcheck/seq/Create.h>
#include <rapidcheck/seq/Transform.h>
#include <rapidcheck/shrinkable/Create.h>
#include <rapidcheck/shrinkable/Transform.h>

#include <algorithm>
#include <memory>
#include <set>

#include "assay/core/storages.hpp"
#include "assay/properties/generate/programs.hpp"
#include "assay/properties/shrink/complexity.hpp"

namespace assay::properties {
namespace {

using Pass = Candidates (*)(const Failing&);

constexpr std::array<Pass, 11> passes{
    fewer_steps,       fewer_effects,         shorter_derivatives, filled_with_the_culprit,
    plainer_arguments, smaller_sizes,         lower_ranks,         plainer_dtypes,
    denser_layouts,    fewer_distinct_values, simpler_values};

/// An earlier call's input that had the type of the last call's keeps having it.
Program with_calls_in_step(Program program, const Program& before) {
  for (std::vector<Input>& call : program.earlier_calls) {
    for (Input& input : call) {
      const Input *was = before.find_input(input.name), *now = program.find_input(input.name);
      if (was == nullptr || now == nullptr || was->literal.shape != input.literal.shape ||
          was->literal.dtype != input.literal.dtype)
        continue;
      const bool is_alike = was->literal.layout == input.literal.layout;
      input.literal = is_alike ? now->literal : now->literal.dense();
    }
  }
  return program;
}

/// A program, and the pass that gave it.
struct Reached {
  Program program;
  std::size_t pass = 0;
};

/// Starts with the pass that last succeeded and goes round, so that earlier passes are not tried
/// again after every small step.
rc::Seq<Reached> simpler(const Reached& reached, const Examine& examine) {
  const auto failing = std::make_shared<const Failing>(examine(reached.program));
  const Complexity now = complexity(reached.program);
  const auto offers = [failing, now, first = reached.pass](std::size_t turn) {
    const std::size_t pass = (first + turn) % passes.size();
    Candidates candidates = passes[pass](*failing);
    for (Program& candidate : candidates)
      candidate = settled(with_calls_in_step(std::move(candidate), failing->program));
    candidates.erase(std::ranges::unique(candidates).begin(), candidates.end());
    auto lower = rc::seq::filter(rc::seq::fromContainer(std::move(candidates)),
                                 [now](const Program& candidate) {
                                   return is_well_formed(candidate) && complexity(candidate) < now;
                                 });
    return rc::seq::map(std::move(lower), [pass](Program&& candidate) {
      return Reached{std::move(candidate), pass};
    });
  };
  return rc::seq::mapcat(rc::seq::range<std::size_t>(0, passes.size()), offers);
}

std::optional<reference::Values> reference_values(const Program& program,
                                                  Conventions conventions = {},
                                                  bool allows_gap = false) {
  conventions.hides_steps = false;
  reference::Values values = reference::inputs_of(program);
  std::size_t step = 0;
  try {
    for (; step < program.steps.size(); ++step)
      reference::advance(program, step, values, conventions);
  } catch (const reference::Invalid&) {
    return std::nullopt;
  } catch (const reference::Undefined&) {
    return std::nullopt;
  } catch (const reference::NotModelled&) {
    if (!allows_gap || step + 1 < program.steps.size()) return std::nullopt;
  }
  return values;
}

}  // namespace

bool is_well_formed(const Program& program) {
  std::set<std::string> defined;
  for (const Input& input : program.inputs) defined.insert(input.name);
  const auto is_defined = [&](const std::string& name) { return defined.contains(name); };
  const auto is_input = [&](const std::string& name) {
    return program.find_input(name) != nullptr;
  };
  for (const Step& step : program.steps) {
    if (!std::ranges::all_of(step.operands(), is_defined)) return false;
    if (step.is_in_place && !step.arguments.front().is<Name>()) return false;
    if (step.is_derivative() && !std::ranges::all_of(step.argument("x").names(), is_input))
      return false;
    defined.insert(step.results.begin(), step.results.end());
  }
  return !program.outputs.empty() && std::ranges::all_of(program.outputs, is_defined);
}

bool is_valid(const Program& program, const Conventions& conventions, bool allows_gap) {
  return is_well_formed(program) && reference_values(program, conventions, allows_gap);
}

rc::Shrinkable<Program> shrinkable(Program program, Examine examine) {
  auto tree = rc::shrinkable::shrinkRecur(
      Reached{std::move(program)},
      [examine = std::move(examine)](const Reached& reached) { return simpler(reached, examine); });
  return rc::shrinkable::map(std::move(tree),
                             [](Reached&& reached) { return std::move(reached.program); });
}

rc::Gen<Program> programs(Scope scope) {
  return [scope = std::move(scope)](rc::Random random, int) {
    const auto examine = [](const Program& program) {
      return Failing{program, reference_values(program).value()};
    };
    const auto is_case = [](const Program& program) { return is_valid(program); };
    Program drawn = draw_program(random.next(), scope).value();
    while (!is_case(drawn)) drawn = draw_program(random.next(), scope).value();
    return *rc::shrinkable::filter(shrinkable(std::move(drawn), examine), is_case);
  };
}

}  // namespace assay::properties
