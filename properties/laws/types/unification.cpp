// The laws of one call of unify.

#include <algorithm>

#include "assay/properties/laws/breach.hpp"
#include "assay/properties/laws/catalogue.hpp"
#include "assay/properties/laws/types/drawing.hpp"

namespace assay::properties {
namespace {

using types::Form;
using types::Term;
using types::Terms;

/// The types as the solver imports them: each Any is a size symbol of its own.
History imported(History history) {
  int count = 0;
  for (Command& command : history) {
    for (Term& type : command.types) {
      type = map_leaves(type, [&](const Term& leaf) {
        return leaf.form == Form::any ? Term{Form::symbol, "any_" + std::to_string(++count)} : leaf;
      });
    }
  }
  return history;
}

TypeSolver before_last(const Subject& subject, const History& history) {
  TypeSolver solver = subject.types->solver();
  for (const Command& command : std::span(history).first(history.size() - 1)) obey(solver, command);
  return solver;
}

/// The reply and the state that it leaves, as one type.
Term outcome(const TypeSolver& solver, const Reply& reply, const History& history) {
  return types::tuple(
      {reply.type.value_or(Term{Form::global, "Error"}), state_of(solver, history)});
}

std::string label_of(const Reply& reply) {
  return reply.failed() ? "pairs that fail" : "pairs that unify";
}

bool instantiates(const Term& a, const Term& b) {
  return a.form == Form::function && b.form == Form::function &&
         a.binders.size() != b.binders.size();
}

bool ends_in_unify(const History& history) {
  return !history.empty() && history.back().verb == Verb::unify;
}

bool ends_in_equation(const History& history) {
  return ends_in_unify(history) && !instantiates(history.back().types[0], history.back().types[1]);
}

bool ends_in_resolvable_type(const History& history) {
  if (history.empty() || history.back().verb != Verb::type) return false;
  const TypeSolver solver = naive_solver();
  for (const Command& command : history) obey(solver, command);
  return solver.resolve(history.back().types[0]).type.has_value();
}

History draw_equations_and_type(Random& random) {
  History history = draw_equations(random);
  history.push_back({Verb::type, {random.pick(random.pick(history).types)}});
  return history;
}

std::string is_reflexive(const Subject& subject, const History& written) {
  const History history = imported(written);
  const TypeSolver solver = before_last(subject, history);
  const Term before = state_of(solver, history);
  const Term& type = history.back().types[0];
  expect(!obey(solver, {Verb::unify, {type, type}}).failed(),
         "the type does not unify with itself");
  expect_same("the state", state_of(solver, history), before);
  return "";
}

std::string is_sound(const Subject& subject, const History& written) {
  const History history = imported(written);
  const TypeSolver solver = before_last(subject, history);
  const Reply reply = obey(solver, history.back());
  for (const Term& side : reply.failed() ? Terms{} : history.back().types)
    expect_same("the resolution of " + text(side),
                solver.resolve(side).type.value_or(Term{Form::global, "Error"}), *reply.type);
  return label_of(reply);
}

std::string is_symmetric(const Subject& subject, const History& history) {
  const TypeSolver one = before_last(subject, history);
  const TypeSolver other = before_last(subject, history);
  const Reply reply = obey(one, history.back());
  const Reply swapped =
      obey(other, {Verb::unify, {history.back().types[1], history.back().types[0]}});
  expect_same("swapped, the result and state", outcome(other, swapped, history),
              outcome(one, reply, history));
  return label_of(reply);
}

std::string is_idempotent(const Subject& subject, const History& history) {
  const TypeSolver solver = before_last(subject, history);
  const Reply first = obey(solver, history.back());
  const Term after = state_of(solver, history);
  expect(obey(solver, history.back()).failed() == first.failed(),
         "the second try has another verdict");
  expect_same("the state after the second try", state_of(solver, history), after);
  return label_of(first);
}

History draw_generalisations(Random& random) {
  const Term ground = draw_ground_type(random);
  Generaliser generalise(random);
  return {{Verb::type, {ground}}, {Verb::unify, {generalise(ground), generalise(ground)}}};
}

bool are_generalisations(const History& history) {
  if (history.size() != 2 || history[0].verb != Verb::type || !ends_in_unify(history)) return false;
  const Term& ground = history[0].types[0];
  const Term pair = types::tuple(imported(history)[1].types);
  return unknowns(imported(history)[0].types[0]).empty() &&
         is_instance(types::tuple({ground, ground}), pair) &&
         naive_solver().unify(pair, types::tuple({ground, ground}), {}).type;
}

std::string is_most_general(const Subject& subject, const History& history) {
  const TypeSolver solver = subject.types->solver();
  const Reply reply = obey(solver, history[1]);
  expect(!reply.failed(), "two generalisations of one type do not unify");
  expect(!obey(solver, {Verb::unify_keep_right, {*reply.type, history[0].types[0]}}).failed(),
         "the type does not match " + text(*reply.type));
  return label_of(reply);
}

History draw_three(Random& random) {
  const Term ground = draw_ground_type(random);
  Generaliser generalise(random);
  History history(3);
  for (Command& command : history)
    command = {Verb::type,
               {random.chance(0.2) ? damaged(random, generalise(ground)) : generalise(ground)}};
  return history;
}

bool are_three_types(const History& history) {
  if (history.size() != 3 || std::ranges::count(history, Verb::type, &Command::verb) != 3)
    return false;
  const Term& a = history[0].types[0];
  const Term& b = history[1].types[0];
  const Term& c = history[2].types[0];
  return !instantiates(a, b) && !instantiates(b, c) && !instantiates(a, c);
}

/// In a tuple, the second step is an equation whatever the first gave.
std::string is_associative(const Subject& subject, const History& written) {
  const History history = imported(written);
  const auto bracketing = [&](std::size_t first, std::size_t last) {
    const TypeSolver solver = subject.types->solver();
    const Reply inner =
        obey(solver, {Verb::unify, {history[first].types[0], history[first + 1].types[0]}});
    if (inner.failed()) return Term{Form::global, "Error"};
    Terms pair{types::tuple({*inner.type}), types::tuple(history[last].types)};
    if (last < first) std::swap(pair[0], pair[1]);
    return obey(solver, {Verb::unify, pair}).type.value_or(Term{Form::global, "Error"});
  };
  expect_same("a ~ (b ~ c)", bracketing(1, 0), bracketing(0, 2));
  return "";
}

bool is_ring(const History& history) {
  const TypeSolver solver = naive_solver();
  std::set<std::string> holes;
  for (const Command& command : history) {
    if (command.verb != Verb::unify || command.types[0].form != Form::hole ||
        !holes.insert(command.types[0].name).second)
      return false;
    const types::Answer answer = solver.unify(command.types[0], command.types[1], {});
    if (!answer.type) return answer.code == "occurs" && &command == &history.back();
  }
  return false;
}

std::string has_no_cycle(const Subject& subject, const History& ring) {
  const types::Answer answer =
      before_last(subject, ring).unify(ring.back().types[0], ring.back().types[1], {});
  expect(answer.code == "occurs",
         "closing the ring gives " + (answer.type ? text(*answer.type) : answer.code));
  return "";
}

}  // namespace

std::vector<Law> unification_laws() {
  constexpr std::string_view unifying = "a history that ends in unify";
  return history_laws({
      {"types/reflexive", "A type unifies with itself, and that changes nothing",
       "a history that ends in a type that resolves", ends_in_resolvable_type,
       draw_equations_and_type, is_reflexive},
      {"types/sound", "Both sides resolve to the type that unify returned",
       "a history that ends in unify, without instantiation", ends_in_equation, draw_equations,
       is_sound},
      {"types/symmetric", "Swapped operands give the same verdict, result and state", unifying,
       ends_in_unify, draw_equations, is_symmetric},
      {"types/idempotent", "A repeated step has the same verdict and changes nothing", unifying,
       ends_in_unify, draw_equations, is_idempotent},
      {"types/most-general", "Two generalisations of a type unify, and the type matches the result",
       "a type without unknowns, then unify of two generalisations of it", are_generalisations,
       draw_generalisations, is_most_general},
      {"types/associative", "Both bracketings of three types give the same result",
       "three types, without instantiation", are_three_types, draw_three, is_associative},
      {"types/no-cycles", "A ring of holes fails with occurs",
       "a ring of holes, closed by its last step", is_ring, draw_ring, has_no_cycle},
  });
}

}  // namespace assay::properties
