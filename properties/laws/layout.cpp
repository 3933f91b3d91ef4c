// The laws under layout/: where elements lie does not matter.

#include <fmt/format.h>

#include <algorithm>

#include "assay/properties/generate/programs.hpp"
#include "assay/properties/generate/shapes.hpp"
#include "assay/properties/laws/catalogue.hpp"
#include "assay/properties/laws/derivation.hpp"
#include "assay/properties/laws/program_law.hpp"
#include "assay/properties/laws/variants.hpp"
#include "assay/properties/shrink/shrink.hpp"

namespace assay::properties {
namespace {

using oracles::Judgement;

/// A multiple of every vector width, so that what follows it is a scalar tail.
constexpr std::int64_t vector_body = 64;

bool has_valid_steps(const Program& program) { return !program.steps.empty() && is_valid(program); }

bool has_inputs(const Program& program) {
  return !program.inputs.empty() && has_valid_steps(program);
}

bool has_strided_input(const Program& program) {
  const auto is_dense = [](const Input& input) { return input.literal.is_dense(); };
  return !std::ranges::all_of(program.inputs, is_dense) && has_valid_steps(program);
}

std::optional<Program> draw_in_any_mode(Random& random, const Scope& scope) {
  Scope short_programs = scope;
  short_programs.max_steps = 1;
  return draw_program(random.next(), short_programs);
}

std::optional<Program> draw_strided(Random& random, const Scope& scope) {
  std::optional<Program> program = draw_in_any_mode(random, scope);
  if (!program) return program;
  for (Input& input : program->inputs) {
    Literal& x = input.literal;
    if (x.is_dense() && random.chance(0.8))
      x = Literal::of(x.dtype, x.shape, x.values(), draw_layout(random, x.shape));
  }
  return program;
}

Judgement ignores_strides(const Subject& subject, const Program& program) {
  Program dense = program;
  for (Input& input : dense.inputs) input.literal = input.literal.dense();
  return same_verdict({"with these layouts", overall_judgement(*subject.backend, program)},
                      {"with dense inputs", overall_judgement(*subject.backend, dense)});
}

bool is_elementwise(const Signature& op) { return op.traits.elementwise; }

/// The length that the inputs share, those of rank 0 aside. It is 0 if there is none.
std::int64_t common_length(const Program& program) {
  std::int64_t length = 0;
  for (const Input& input : program.inputs) {
    const Shape& shape = input.literal.shape;
    if (shape.empty()) continue;
    if (shape.size() > 1 || shape[0] == 0 || (length != 0 && shape[0] != length)) return 0;
    length = shape[0];
  }
  return length;
}

bool is_elementwise_on_vectors(const Program& program) {
  return program.steps.size() == 1 && !program.steps[0].is_derivative() &&
         is_elementwise(*program.steps[0].op) && common_length(program) > 0 && is_valid(program);
}

/// Each input goes round its elements from `first` on. Rank 0 stays, since it affects promotion.
Program cycled(Program program, std::int64_t first, std::int64_t length) {
  for (Input& input : program.inputs) {
    const std::vector<Number> old = input.literal.values();
    if (input.literal.shape.empty() || old.empty()) continue;
    std::vector<Number> values(length);
    for (std::int64_t i = 0; i < length; ++i) values[i] = old[(first + i) % old.size()];
    input.literal = Literal::of(input.literal.dtype, {length}, values);
  }
  return program;
}

std::optional<Program> draw_elementwise(Random& random, const Scope& scope) {
  const std::optional<Program> program = draw_step(random, scope, is_elementwise);
  if (!program) return std::nullopt;
  return cycled(*program, 0, std::min<std::int64_t>(3, scope.max_elements));
}

Judgement ignores_position(const Subject& subject, const Program& program) {
  const std::int64_t length = common_length(program);
  Judgement alone;
  for (std::int64_t i = 0; i < length && !fails(alone); ++i) {
    Judgement here = overall_judgement(*subject.backend, cycled(program, i, 1));
    if (here.verdict != Verdict::ok) alone = std::move(here);
  }
  const Program repeated = cycled(program, 0, vector_body + length);
  return same_verdict(
      {"on each element alone", alone},
      {"on the elements repeated along a vector", overall_judgement(*subject.backend, repeated)});
}

/// Not every back end watches its inputs' storage, so each is also read before and after the steps.
Judgement keeps_inputs(const Subject& subject, const Program& program) {
  Derivation derived(program);
  const std::size_t count = program.inputs.size();
  for (std::size_t i = 0; i < 2 * count; ++i) {
    const Input& input = program.inputs[i % count];
    derived.step("reshape", {{Name{input.name}}, Argument::integers(input.literal.shape)});
  }
  Program bracketed = derived.program();
  std::vector<Step>& steps = bracketed.steps;
  std::ranges::rotate(steps, steps.end() - std::ssize(program.inputs));
  const auto compare = [&](const reference::Values& values) {
    for (std::size_t i = 0; i < count; ++i) {
      Judgement same = same_elements(program.inputs[i].name,
                                     values.at(steps[steps.size() - count + i].results.front()),
                                     values.at(steps[i].results.front()));
      if (same.verdict != Verdict::ok) return same;
    }
    return Judgement{};
  };
  Judgement judgement = Derivation(bracketed).run(*subject.backend, compare);
  // A step that stops says nothing of its inputs.
  if (judgement.verdict == Verdict::crash) judgement.verdict = Verdict::undecided;
  return judgement;
}

}  // namespace

std::vector<Law> layout_laws() {
  return erased({
      {"layout/strides",
       "A step that is right on dense inputs is right on strided ones, and the other way round",
       {"valid steps, with an input that is not dense", has_strided_input},
       draw_strided,
       ignores_strides},
      {"layout/position",
       "An element that is right alone is right anywhere in a vector, and the other way round",
       {"one valid elementwise step on vectors of one length", is_elementwise_on_vectors},
       draw_elementwise,
       ignores_position},
      {"layout/inputs-unchanged",
       "No step changes an input",
       {"valid steps on at least one input", has_inputs},
       draw_in_any_mode,
       keeps_inputs},
  });
}

}  // namespace assay::properties
