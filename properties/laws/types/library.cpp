#include "assay/properties/laws/types/library.hpp"

#include "assay/engine/solver/binding.hpp"
#include "assay/engine/solver/traversal.hpp"
#include "assay/engine/typecheck/checker.hpp"
#include "assay/properties/laws/types/bridge.hpp"

namespace assay::properties {
namespace {

namespace real = engine::types;
using real::Type;
using types::Term;

struct Session {
  real::Solver solver;
  TypeBridge bridge;

  types::Answer answer(const std::optional<Type>& type) {
    if (type) return {bridge.term_of(*type)};
    return {{}, std::string(name(solver.diagnostics().back().code))};
  }
};

TypeSolver engine_solver() {
  const auto s = std::make_shared<Session>();
  return {
      .unify =
          [s](const Term& left, const Term& right, types::Protect protect) {
            return s->answer(s->solver.unify(s->bridge.type_of(left), s->bridge.type_of(right), {},
                                             static_cast<real::Protect>(protect)));
          },
      .resolve =
          [s](const Term& term) { return s->answer(s->solver.resolve(s->bridge.type_of(term))); },
      .add_relation =
          [s](const Term& term) {
            return s->solver.add_relation(s->bridge.type_of(term)).has_value();
          },
      .solve =
          [s] {
            return std::array{"solved", "stuck",
                              "error"}[static_cast<std::size_t>(s->solver.solve())];
          },
      .wake_all = [s] { s->solver.wake_all(); }};
}

Term bound(const Term& term, const types::Replacements& replacements) {
  TypeBridge bridge;
  real::Bindings bindings;
  for (const auto& [name, value] : replacements)
    bindings.emplace_back(bridge.type_of({types::Form::variable, name}), bridge.type_of(value));
  return bridge.term_of(real::bind_variables(bridge.type_of(term), bindings));
}

void compare_nodes(const Type& before, const Type& after, Mutation& mutation) {
  if (before.is_same_object(after)) return;
  ++mutation.rebuilt;
  mutation.keeps_spans &= before.span() == after.span();
  for (std::size_t i = 0; i < before.children().size(); ++i)
    compare_nodes(before.children()[i], after.children().at(i), mutation);
}

Mutation mutate(const Term& term) {
  real::Mutator mutator;
  mutator.on(real::Form::global, [](const Type& old) {
    return old.name() == "Old" ? real::global("New").at(old.span()) : old;
  });
  mutator.on_dim(
      [](const real::Dim& dim) { return dim.name == "old" ? real::Dim::symbol("new") : dim; });
  TypeBridge bridge;
  const Type before = bridge.type_of(term);
  const Type after = mutator(before);
  Mutation mutation{bridge.term_of(after)};
  compare_nodes(before, after, mutation);
  return mutation;
}

Inferred infer(const Outline& outline, const types::Replacements& facts) {
  real::ProgramChecker checker;
  checker.add_outline(outline);
  TypeBridge bridge;
  Inferred inferred;
  for (const auto& [name, type] : facts) {
    if (!checker.learn(name, bridge.type_of(type)) && inferred.fault.empty())
      inferred.fault =
          name + " is inferred as " + type_text(checker.type_of(name)) + ", not " + text(type);
    checker.solve();
  }
  if (!checker.faults().empty()) inferred.fault = checker.faults().front().diagnostic.message;
  for (const Step& step : outline.steps) {
    for (const std::string& result : step.results)
      inferred.results.push_back(bridge.term_of(checker.type_of(result)));
  }
  return inferred;
}

}  // namespace

const TypeLibrary& engine_type_library() {
  static const TypeLibrary library{
      .solver = engine_solver,
      .bind = bound,
      .survives_empty_bind =
          [](const Term& term) {
            const Type type = TypeBridge().type_of(term);
            return real::bind_variables(type, {}).is_same_object(type);
          },
      .alpha_equal =
          [](const Term& a, const Term& b) {
            TypeBridge bridge;
            const Type first = bridge.type_of(a);
            return real::alpha_equal(first, bridge.type_of(b));
          },
      .hash = [](const Term& term) { return TypeBridge().type_of(term).hash(); },
      .mutate = mutate,
      .print = [](const Term& term) { return type_text(TypeBridge().type_of(term)); },
      .parse = [](const std::string& text) { return TypeBridge().parse(text).at(0); },
      .infer = infer};
  return library;
}

const TypeLibrary& type_library_of(const Subject& subject) {
  return subject.types != nullptr ? *subject.types : engine_type_library();
}

Term tensor_term(const Literal& literal) {
  Term tensor{types::Form::tensor, std::string(name(literal.dtype))};
  for (const std::int64_t size : literal.shape)
    tensor.parts.push_back({types::Form::constant, std::to_string(size)});
  return tensor;
}

TypeSolver naive_solver() {
  const auto solver = std::make_shared<types::Solver>();
  return {std::bind_front(&types::Solver::unify, solver),
          std::bind_front(&types::Solver::resolve, solver),
          std::bind_front(&types::Solver::add_relation, solver),
          std::bind_front(&types::Solver::solve, solver), [] {}};
}

}  // namespace assay::properties
