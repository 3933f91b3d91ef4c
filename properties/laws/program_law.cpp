#include "assay/properties/laws/program_law.hpp"

#include <fmt/format.h>
#include <rapidcheck/shrinkable/Transform.h>

#include "assay/core/notation.hpp"
#include "assay/properties/generate/programs.hpp"
#include "assay/properties/generate/shapes.hpp"
#include "assay/properties/generate/values.hpp"
#include "assay/properties/laws/law_of.hpp"
#include "assay/properties/shrink/names.hpp"

namespace assay::properties {
namespace {

constexpr int most_draws = 40;

std::optional<Program> draw_case(const ProgramLaw& law, Random& random, const Scope& scope) {
  for (int draws = 0; draws < most_draws; ++draws) {
    std::optional<Program> program = law.draw(random, scope);
    if (!program || law.premise.holds(*program)) return program;
  }
  return std::nullopt;
}

Failing with_reference_values(const Program& program) {
  Failing failing{program, reference::inputs_of(program)};
  // No pass needs the last step's results, and under refusal/ there are none.
  for (std::size_t step = 0; step + 1 < program.steps.size(); ++step)
    reference::advance(program, step, failing.values);
  return failing;
}

std::set<std::string> essence_of(const Premise& premise, const Program& program) {
  if (premise.essence == nullptr) return {};
  return {premise.essence(program)};
}

rc::Shrinkable<Program> simpler_cases(const Premise& premise, const Program& program) {
  const auto is_case = [premise, essence = essence_of(premise, program)](const Program& candidate) {
    return premise.holds(candidate) && essence_of(premise, candidate) == essence;
  };
  return rc::shrinkable::map(
      *rc::shrinkable::filter(shrinkable(program, with_reference_values), is_case),
      with_plain_names);
}

Program parse_case(const ProgramLaw& law, std::string_view body, const CaseSource& source) {
  Program program = parse_program(body, source.folder);
  draw_missing_values(program, source.seed);
  if (program.outputs.empty()) {
    for (const Input& input : program.inputs) program.outputs.push_back(input.name);
  }
  if (law.premise.holds(program)) return program;
  throw NotationError(program.steps.empty() ? Position{} : program.steps.back().position,
                      fmt::format("a case of {} must be {}", law.name, law.premise.description));
}

/// The first input's, masks aside.
std::optional<DType> working_dtype(const Program& program) {
  for (const Input& input : program.inputs) {
    if (input.literal.dtype != DType::boolean) return input.literal.dtype;
  }
  return program.inputs.empty() ? std::nullopt : std::optional(DType::boolean);
}

Law erased(const ProgramLaw& law) {
  const auto check = [law](const Subject& subject, const Program& program) {
    const oracles::Judgement judgement = law.check(subject, program);
    // A mismatch would point into a derived program, which the case does not show.
    return oracles::Judgement{judgement.verdict, judgement.reason, {}, working_dtype(program)};
  };
  return erased(LawOf<Program>{.name = law.name,
                               .statement = law.statement,
                               .concerns = law.concerns,
                               .draw = std::bind_front(draw_case, law),
                               .shrinkable = std::bind_front(simpler_cases, law.premise),
                               .print = program_text,
                               .parse = std::bind_front(parse_case, law),
                               .check = check,
                               .features = std::bind_front(essence_of, law.premise)});
}

}  // namespace

std::vector<Law> erased(std::initializer_list<ProgramLaw> laws) {
  std::vector<Law> all;
  all.reserve(laws.size());
  for (const ProgramLaw& law : laws) all.push_back(erased(law));
  return all;
}

std::optional<Program> draw_step(Random& random, const Scope& scope,
                                 const std::function<bool(const Signature&)>& wanted) {
  Scope narrow{{}, scope.dtypes, {"value"}, 1, scope.max_elements, scope.declaration};
  for (const Signature* op : scope.operators) {
    if (wanted(*op)) narrow.operators.push_back(op);
  }
  return draw_program(random.next(), narrow);
}

std::optional<Program> draw_step(Random& random, const Scope& scope, std::string_view op) {
  return draw_step(random, scope, [&](const Signature& each) { return each.name == op; });
}

Literal draw_tensor(Random& random, const Scope& scope, DType dtype, std::int64_t min_rank,
                    std::int64_t max_rank) {
  Swarm swarm = Swarm::draw(random, {});
  for (bool* rare : {&swarm.non_finite, &swarm.subnormals, &swarm.near_limits, &swarm.zeros})
    *rare = random.chance(0.4);
  const Shape shape = draw_shape(random, swarm, min_rank, max_rank, scope.max_elements);
  const std::vector<Number> values =
      draw_values(random, swarm, dtype, element_count(shape), Domain::everywhere);
  return Literal::of(dtype, shape, values,
                     swarm.layouts ? draw_layout(random, shape) : Layout::dense(shape));
}

bool is_one_step(const Program& program, std::string_view op) {
  return program.steps.size() == 1 && program.steps.front().op->name == op && is_valid(program);
}

const Literal& named_input(const Program& program, const Argument& argument) {
  return program.find_input(argument.as<Name>().text)->literal;
}

}  // namespace assay::properties
