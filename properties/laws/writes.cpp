// The laws under writes/: where a result goes does not change it.

#include <algorithm>

#include "assay/properties/generate/writing.hpp"
#include "assay/properties/laws/catalogue.hpp"
#include "assay/properties/laws/derivation.hpp"
#include "assay/properties/laws/program_law.hpp"
#include "assay/properties/laws/variants.hpp"
#include "assay/properties/shrink/shrink.hpp"

namespace assay::properties {
namespace {

bool takes_writes(const Subject& subject) {
  return has_backend(subject) &&
         subject.backend->declaration().capabilities.contains(oracles::writes);
}

template <bool OperatorTraits::* trait, std::int64_t steps>
std::optional<Program> draw_write(Random& random, const Scope& scope) {
  Scope narrow{scope.operators, scope.dtypes,       {"value"},
               steps,           scope.max_elements, scope.declaration};
  std::erase_if(narrow.operators, [](const Signature* op) { return !(op->traits.*trait); });
  return draw_writing_program(random.next(), narrow);
}

bool is_one_write(const Program& program, bool is_in_place) {
  if (program.steps.size() != 1) return false;
  const Step& step = program.steps.front();
  return step.writes() && step.is_in_place == is_in_place && step.op->name != "copy" &&
         step.op->name != "fill" && is_valid(program);
}

bool is_write_through_a_view(const Program& program) {
  return program.steps.size() == 2 && program.steps.front().op->traits.view &&
         program.steps.back().writes() &&
         program.steps.back().target() == program.steps.front().results.front() &&
         is_valid(program);
}

oracles::Judgement equals_plain_form(const Subject& subject, const Program& program) {
  Program plain = program;
  plain.steps.front().is_in_place = false;
  plain.steps.front().out.clear();
  return same_verdict({"where it writes", overall_judgement(*subject.backend, program)},
                      {"where it makes a new tensor", overall_judgement(*subject.backend, plain)});
}

}  // namespace

std::vector<Law> write_laws() {
  return erased({
      {"writes/in-place",
       "A step that is right out of place is right in place, and the other way round",
       {"one valid step in place", [](const Program& each) { return is_one_write(each, true); }},
       draw_write<&OperatorTraits::has_in_place, 1>,
       equals_plain_form,
       takes_writes},
      {"writes/out",
       "A step that is right without out= is right with it, and the other way round",
       {"one valid step with out=", [](const Program& each) { return is_one_write(each, false); }},
       draw_write<&OperatorTraits::has_out, 1>,
       equals_plain_form,
       takes_writes},
      {"writes/through-a-view",
       "A write through a view reaches its base, and nothing else",
       {"a valid view, and a write to it", is_write_through_a_view},
       draw_write<&OperatorTraits::view, 2>,
       [](const Subject& subject, const Program& program) {
         return overall_judgement(*subject.backend, program);
       },
       takes_writes},
  });
}

}  // namespace assay::properties
