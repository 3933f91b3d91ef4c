// The laws that hold the types inferred for a program against what a back end does with it.

#include <fmt/format.h>

#include <algorithm>

#include "assay/properties/generate/programs.hpp"
#include "assay/properties/laws/breach.hpp"
#include "assay/properties/laws/catalogue.hpp"
#include "assay/properties/laws/refusal.hpp"
#include "assay/properties/laws/types/history.hpp"
#include "assay/properties/shrink/shrink.hpp"

namespace assay::properties {
namespace {

using oracles::Judgement;
using oracles::Stop;
using types::Term;

/// Types do not depend on how many elements there are, and the reference's time does.
Scope small(Scope scope) {
  scope.max_elements = std::min<std::int64_t>(scope.max_elements, 100);
  return scope;
}

constexpr Premise valid_program{"a valid program", [](const Program& program) {
                                  return !program.steps.empty() && is_valid(program);
                                }};

std::optional<Program> draw_valid(Random& random, const Scope& scope) {
  return draw_program(random.next(), small(scope));
}

bool has_step_or_fault(const Program& program) {
  return is_well_formed(program) && (fault_of(program) || valid_program.holds(program));
}

std::optional<Program> draw_invalid(Random& random, const Scope& scope) {
  const std::array kinds{shape_damage(), dim_damage(), index_damage(), dtype_damage()};
  const std::size_t first = random.below(kinds.size());
  for (std::size_t turn = 0; turn < kinds.size(); ++turn) {
    auto program = draw_damaged(random, small(scope), kinds[(first + turn) % kinds.size()]);
    if (program) return program;
  }
  return std::nullopt;
}

std::optional<Program> draw_either(Random& random, const Scope& scope) {
  std::optional<Program> invalid = random.chance(0.4) ? draw_invalid(random, scope) : std::nullopt;
  return invalid ? invalid : draw_valid(random, scope);
}

bool follows_pytorch(const Subject& subject) {
  return subject.backend != nullptr && !subject.backend->declaration().conventions.numpy_promotion;
}

bool may_depend_on_data(const Step& step) {
  return step.op->traits.sizes_by_value ||
         (step.op->name == "subscript" && step.operands().size() > 1);
}

/// Learning the real types fails if an inferred one differs, or a kept check does not hold.
Judgement infers_real_types(const Subject& subject, const Program& program) {
  const oracles::Execution execution = subject.backend->run(program);
  if (execution.stop && execution.results.empty()) {
    return {
        execution.stop->kind == Stop::Kind::unsupported ? Verdict::unsupported : Verdict::undecided,
        execution.stop->message};
  }
  types::Replacements real;
  for (const auto& [name, value] : oracles::values_of(program, execution))
    real[name] = tensor_term(value);
  return judgement_of([&] {
    const TypeLibrary& library = type_library_of(subject);
    const std::string fault = library.infer(Outline::of(program), real).fault;
    expect(fault.empty(), fault);
    const Term inferred = types::tuple(library.infer(Outline::of(program), {}).results);
    expect(unknowns(inferred).empty() || std::ranges::any_of(program.steps, may_depend_on_data),
           "it infers only " + text(inferred));
  });
}

/// `sharing` 0 gives each axis a symbol, 1 each size, and 2 every other axis.
Outline with_symbols(Outline outline, int sharing) {
  int axes = 0;
  for (DeclaredInput& input : outline.inputs) {
    for (DeclaredSize& size : input.sizes) {
      if (++axes % 2 == 1 || sharing != 2)
        size.value = fmt::format("n{}", sharing == 1 ? std::get<std::int64_t>(size.value) : axes);
    }
  }
  return outline;
}

Judgement commutes_with_substitution(const Subject& subject, const Program& program) {
  types::Replacements inputs;
  for (const Input& input : program.inputs) inputs[input.name] = tensor_term(input.literal);
  return judgement_of([&] {
    const Inferred concrete = subject.types->infer(Outline::of(program), {});
    for (int sharing = 0; sharing < 3; ++sharing) {
      const Inferred late =
          subject.types->infer(with_symbols(Outline::of(program), sharing), inputs);
      expect(late.fault.empty() == concrete.fault.empty(),
             "only one of them finds that " + late.fault + concrete.fault);
      if (late.fault.empty())
        expect_same("what symbolic inference gives", types::tuple(late.results),
                    types::tuple(concrete.results));
    }
  });
}

/// Types say nothing of the positions or counts that an array holds.
bool has_fault_of_type(const Program& program) {
  if (!invalid_step.holds(program)) return false;
  const Signature& op = *program.steps.back().op;
  const bool reads_array = std::ranges::any_of(op.parameters, [](const Parameter& parameter) {
    return parameter.role == Role::index && parameter.takes != Takes::integer;
  });
  const std::string rule = fault_of(program)->rule;
  return !reads_array || (rule != "index.range" && rule != "repeat.count");
}

/// How many elements a mask selects can still hide a fault from the solver.
Judgement rejects_as_the_backend(const Subject& subject, const Program& program) {
  const std::string fault = type_library_of(subject).infer(Outline::of(program), {}).fault;
  if (!fault.empty()) return is_refused(subject, program);
  const auto is_mask = [](const Input& input) { return input.literal.dtype == DType::boolean; };
  if (program.steps.back().op->family == Family::indexing &&
      std::ranges::any_of(program.inputs, is_mask))
    return {Verdict::undecided, "the fault may lie in the values of a mask"};
  return {Verdict::wrong,
          fmt::format("the solver accepts an invalid step: {}", fault_of(program)->what())};
}

}  // namespace

std::vector<Law> typing_laws() {
  return erased({
      {"types/inferred", "The inferred types are those that the back end gives", valid_program,
       draw_valid, infers_real_types, follows_pytorch},
      {"types/substitution",
       "Inference on symbols, then substitution, equals inference on numbers",
       {"a program that is valid but perhaps for its last step", has_step_or_fault},
       draw_either,
       commutes_with_substitution,
       [](const Subject& subject) { return subject.types != nullptr; }},
      {"types/rejections",
       "The solver rejects an invalid step, and so does the back end",
       {"a program whose last step is invalid, and not by a position in an index",
        has_fault_of_type, invalid_step.essence},
       draw_invalid,
       rejects_as_the_backend,
       follows_pytorch},
  });
}

}  // namespace assay::properties
