// The laws under algebra/: operators that undo each other, and type promotion.

#include <fmt/format.h>

#include <algorithm>

#include "assay/properties/laws/catalogue.hpp"
#include "assay/properties/laws/derivation.hpp"
#include "assay/properties/laws/program_law.hpp"
#include "assay/properties/shrink/shrink.hpp"

namespace assay::properties {
namespace {

using oracles::Judgement;

bool is_among(const Signature& op, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, op.name) > 0;
}

bool has_inverse(const Signature& op) {
  return is_among(
      op, {"reshape", "flatten", "squeeze", "unsqueeze", "permute", "transpose", "flip", "roll"});
}

bool is_invertible_step(const Program& program) {
  if (program.steps.size() != 1 || !has_inverse(*program.steps[0].op)) return false;
  const Step& step = program.steps[0];
  // The lowest integer has no negative to roll back by.
  return is_valid(program) &&
         (step.op->name != "roll" ||
          std::ranges::count(step.argument("shifts").as_integers(), INT64_MIN) == 0);
}

Argument inverse_permutation(const Shape& dims) {
  Shape inverse(dims.size());
  for (std::int64_t i = 0; i < std::ssize(dims); ++i)
    inverse[dims[i] < 0 ? dims[i] + std::ssize(dims) : dims[i]] = i;
  return Argument::integers(inverse);
}

Argument negated(Shape shifts) {
  for (std::int64_t& shift : shifts) shift = -shift;
  return Argument::integers(shifts);
}

void append_inverse(Derivation& derived, const Step& step, const Shape& before) {
  const std::string_view op = step.op->name;
  const std::vector<Argument>& given = step.arguments;
  const Argument y = derived.last();
  if (op == "permute") {
    derived.step(op, {y, inverse_permutation(given[1].as_integers())});
  } else if (op == "transpose") {
    derived.step(op, {y, given[2], given[1]});
  } else if (op == "flip") {
    derived.step(op, {y, given[1]});
  } else if (op == "roll") {
    derived.step(op, {y, negated(given[1].as_integers()), given[2]});
  } else if (op == "unsqueeze") {
    derived.step("squeeze", {y, {Argument::List{given[1]}}});
  } else {
    derived.step("reshape", {y, Argument::integers(before)});
  }
}

Judgement is_undone(const Subject& subject, const Program& program) {
  const Step& step = program.steps.front();
  const Literal& x = named_input(program, step.arguments.front());
  Derivation derived(program);
  append_inverse(derived, step, x.shape);
  return derived.expect(*subject.backend, x);
}

Judgement cat_undoes_split(const Subject& subject, const Program& program) {
  const Step& split = program.steps.front();
  Argument::List pieces;
  for (const std::string& piece : split.results) pieces.push_back({Name{piece}});
  Derivation derived(program);
  derived.step("cat", {{pieces}, split.argument("dim")});
  return derived.expect(*subject.backend, named_input(program, split.arguments.front()));
}

bool promotes(const Signature& op) {
  const bool has_two = op.parameters.size() > 1 && op.parameters[1].takes == Takes::operand;
  return is_among(op, {"where", "cat", "stack"}) ||
         (has_two && op.traits.elementwise && op.family != Family::ternary);
}

/// A one, which is in every operator's domain: a vector, a tensor of rank 0, or a number.
Argument draw_one(Random& random, const Scope& scope, Takes takes, Program& program) {
  const DType dtype = random.pick(scope.dtypes);
  const Number one = nearest(dtype, 1.0);
  if (takes == Takes::operand && random.chance(0.25)) return {one};
  const Shape shape = takes == Takes::tensors || random.chance(0.6) ? Shape{1} : Shape{};
  const std::string name = fmt::format("x{}", program.inputs.size() + 1);
  program.inputs.push_back({name, Literal::of(dtype, shape, {&one, 1})});
  return {Name{name}};
}

std::optional<Program> draw_mixed_step(Random& random, const Scope& scope) {
  std::vector<const Signature*> ops = scope.operators;
  std::erase_if(ops, [](const Signature* op) { return !promotes(*op); });
  if (ops.empty()) return std::nullopt;
  const Signature& op = *random.pick(ops);
  Program program{.outputs = {"y"}};
  std::vector<Argument> arguments;
  for (const Parameter& parameter : op.parameters) {
    if (parameter.fallback) break;
    const auto one = [&] { return draw_one(random, scope, parameter.takes, program); };
    if (parameter.takes == Takes::mask) {
      program.inputs.push_back({"m", Literal::of(DType::boolean, {1}, std::vector<Number>{true})});
      arguments.push_back({Name{"m"}});
    } else {
      arguments.push_back(parameter.takes == Takes::tensors ? Argument{Argument::List{one(), one()}}
                                                            : one());
    }
  }
  program.steps.push_back(step_of("y", op.name, arguments));
  return program;
}

bool is_promoting_step(const Program& program) {
  return program.steps.size() == 1 && !program.steps[0].is_derivative() &&
         promotes(*program.steps[0].op) && !program.inputs.empty() && is_valid(program);
}

Judgement has_promoted_dtype(const Subject& subject, const Program& program) {
  reference::Values truth = reference::inputs_of(program);
  reference::advance(program, 0, truth, subject.backend->declaration().conventions);
  const std::string& y = program.steps[0].results.front();
  return Derivation(program).run(*subject.backend, [&](const reference::Values& values) {
    if (values.at(y).dtype == truth.at(y).dtype) return Judgement{};
    return Judgement{Verdict::wrong, fmt::format("{} is {}, not {}", y, name(values.at(y).dtype),
                                                 name(truth.at(y).dtype))};
  });
}

}  // namespace

std::vector<Law> algebra_laws() {
  return erased({
      {"algebra/views-invert",
       "reshape, flatten, squeeze, unsqueeze, permute, transpose, flip and roll can be undone",
       {"one valid step of an operator that can be undone", is_invertible_step},
       [](Random& random, const Scope& scope) { return draw_step(random, scope, has_inverse); },
       is_undone},
      {"algebra/cat-undoes-split",
       "cat(split(x, sizes, dim), dim) is x",
       {"one valid split", [](const Program& program) { return is_one_step(program, "split"); }},
       [](Random& random, const Scope& scope) { return draw_step(random, scope, "split"); },
       cat_undoes_split},
      {"algebra/promotion",
       "Any two dtypes, as vectors, tensors of rank 0 or numbers, give PyTorch's result dtype",
       {"one valid step of an operator that promotes two operands", is_promoting_step},
       draw_mixed_step,
       has_promoted_dtype},
  });
}

}  // namespace assay::properties
