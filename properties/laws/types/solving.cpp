// The laws of whole histories.

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "assay/oracles/judging/restrictions.hpp"
#include "assay/properties/laws/breach.hpp"
#include "assay/properties/laws/catalogue.hpp"
#include "assay/properties/laws/types/drawing.hpp"

namespace assay::properties {
namespace {

using types::Form;
using types::Term;

bool is_history(const History& history) {
  return !history.empty() &&
         std::ranges::all_of(history, [](const Command& each) { return each.verb <= Verb::solve; });
}

bool is_unprotected(const History& history) {
  return is_history(history) && std::ranges::none_of(history, [](const Command& each) {
           return each.unifies() && each.verb != Verb::unify;
         });
}

History draw_any_history(Random& random) {
  History history = random.chance(0.5) ? draw_history(random) : draw_equations(random);
  for (Command& command : history) {
    if (command.verb == Verb::unify && random.chance(0.15))
      command.verb = random.pick({Verb::unify_keep_left, Verb::unify_keep_right});
  }
  return history;
}

Term observed(const TypeSolver& solver, const Reply& reply, const History& history) {
  return types::tuple(
      {{Form::global, reply.status}, reply.type.value_or(Term{}), state_of(solver, history)});
}

/// After an error in solve, the state depends on which relation met it.
std::string agrees_with_twin(const Subject& subject, const History& history) {
  const TypeSolver solver = subject.types->solver();
  const TypeSolver twin = naive_solver();
  for (const Command& command : history) {
    const Reply reply = obey(solver, command);
    const Reply wanted = obey(twin, command);
    if (command.verb == Verb::solve && reply.failed() && wanted.failed()) break;
    expect_same(
        fmt::format("the status, result and state after command {}", &command - history.data() + 1),
        observed(solver, reply, history), observed(twin, wanted, history));
  }
  return "";
}

/// The final status and state, or that there was an error.
Term ending(const Subject& subject, const History& history) {
  const TypeSolver solver = subject.types->solver();
  const auto fails = [&](const Command& command) { return obey(solver, command).failed(); };
  if (std::ranges::any_of(history, fails)) return {Form::global, "error"};
  const Reply last = obey(solver, {Verb::solve});
  return last.failed() ? Term{Form::global, "error"} : observed(solver, last, history);
}

History reordered(const History& history, std::uint64_t seed) {
  Random random(seed);
  History other;
  for (Command command : history) {
    if (command.verb == Verb::solve) continue;
    if (random.chance(0.2)) other.push_back(command);
    if (random.chance(0.4)) other.push_back({Verb::solve});
    if (command.verb == Verb::unify) random.shuffle(command.types);
    other.push_back(std::move(command));
  }
  random.shuffle(other);
  return other;
}

std::string is_order_independent(const Subject& subject, const History& history) {
  const Term wanted = ending(subject, history);
  for (std::uint64_t seed = 0; seed < 4; ++seed) {
    const History other = reordered(history, seed);
    std::string order = history_text(other);
    std::ranges::replace(order, '\n', ';');
    expect_same("the ending of " + order, ending(subject, other), wanted);
  }
  return "";
}

std::string is_monotone(const Subject& subject, const History& history) {
  const TypeSolver solver = subject.types->solver();
  Term earlier = state_of(solver, history);
  for (const Command& command : history) {
    obey(solver, command);
    const Term later = state_of(solver, history);
    if (!is_instance(later, earlier))
      break_law(fmt::format("{} is no instance of {}", text(later), text(earlier)));
    earlier = later;
  }
  return "";
}

std::string resolves_fully(const Subject& subject, const History& history) {
  const TypeSolver solver = subject.types->solver();
  for (const Command& command : history) obey(solver, command);
  const Term state = state_of(solver, history);
  expect_same("resolving it again", solver.resolve(state).type.value_or(Term{}), state);
  for (const Term& unknown : unknowns(state)) {
    const Term alone = unknown.is_size() ? Term{Form::tensor, "f32", {unknown}} : unknown;
    expect(solver.resolve(alone).type == alone,
           "resolve leaves the solved " + text(unknown) + " behind");
  }
  return "";
}

bool has_failing_unify(const History& history) {
  const TypeSolver twin = naive_solver();
  return is_history(history) && std::ranges::any_of(history, [&](const Command& each) {
           return obey(twin, each).failed() && each.unifies();
         });
}

std::string is_atomic(const Subject& subject, const History& history) {
  const TypeSolver with = subject.types->solver();
  const TypeSolver without = subject.types->solver();
  for (const Command& command : history) {
    const Reply reply = obey(with, command);
    const Reply spared = command.unifies() && reply.failed() ? reply : obey(without, command);
    expect_same(
        fmt::format("the status, result and state after command {}", &command - history.data() + 1),
        observed(with, reply, history), observed(without, spared, history));
  }
  return "";
}

std::string loses_no_wake_up(const Subject& subject, const History& history) {
  const TypeSolver solver = subject.types->solver();
  for (const Command& command : history) obey(solver, command);
  const Term before = observed(solver, obey(solver, {Verb::solve}), history);
  solver.wake_all();
  expect_same("after waking every relation, the status and state",
              observed(solver, obey(solver, {Verb::solve}), history), before);
  return "";
}

bool are_two_shapes(const History& history) {
  const auto is_small = [](const Term& size) {
    return size.form == Form::constant && size.name.size() == 1;
  };
  return history.size() == 2 && std::ranges::all_of(history, [&](const Command& each) {
           return each.verb == Verb::type && each.types[0].form == Form::tensor &&
                  each.types[0].name == "f32" && each.types[0].parts.size() <= 5 &&
                  std::ranges::all_of(each.types[0].parts, is_small);
         });
}

History draw_two_shapes(Random& random) {
  return {{Verb::type, {draw_constant_tensor(random)}},
          {Verb::type, {draw_constant_tensor(random)}}};
}

/// The type of their sum on the back end, or `@error`.
Term real_sum(oracles::Backend& backend, const History& shapes) {
  Program program{
      .steps = {{{"y"}, find_signature("add"), {{Name{"a"}}, {Name{"b"}}, Argument::integer(1)}}},
      .outputs = {"y"}};
  for (const Command& command : shapes) {
    Shape shape;
    for (const Term& size : command.types[0].parts) shape.push_back(std::stoll(size.name));
    program.inputs.push_back(
        {program.inputs.empty() ? "a" : "b",
         Literal::of(DType::f32, shape, std::vector<Number>(element_count(shape)))});
  }
  const oracles::Execution execution = backend.run(program);
  if (!execution.stop) return tensor_term(execution.results[0][0]);
  const bool checks = oracles::restriction_of(backend.declaration(), *program.steps[0].op).refusals;
  if (execution.stop->kind == oracles::Stop::Kind::refused && checks)
    return {Form::global, "error"};
  throw EndedCheck(execution.stop->kind == oracles::Stop::Kind::unsupported || !checks
                       ? Verdict::unsupported
                       : Verdict::crash,
                   execution.stop->message);
}

std::string broadcasts_as_the_backend(const Subject& subject, const History& shapes) {
  const Term wanted = real_sum(*subject.backend, shapes);
  for (const bool sizes_come_late : {false, true}) {
    Term relation{
        Form::relation, "Broadcast", {shapes[0].types[0], shapes[1].types[0], types::hole("y")}};
    History late;
    for (Term& input : std::span(relation.parts).first(sizes_come_late ? 2 : 0)) {
      for (Term& size : input.parts) {
        const Term symbol{Form::symbol, fmt::format("n{}", late.size())};
        late.push_back({Verb::unify,
                        {{Form::tensor, "f32", {symbol}},
                         {Form::tensor, "f32", {std::exchange(size, symbol)}}}});
        late.push_back({Verb::solve});
      }
    }
    late.insert(late.begin(), {{Verb::relation, {relation}}, {Verb::solve}});
    const TypeSolver solver = type_library_of(subject).solver();
    const bool fails = std::ranges::any_of(
        late, [&](const Command& command) { return obey(solver, command).failed(); });
    expect_same("the broadcast",
                fails ? Term{Form::global, "error"} : solver.resolve(types::hole("y")).type.value(),
                wanted);
  }
  return "";
}

}  // namespace

std::vector<Law> solving_laws() {
  constexpr std::string_view any = "a history of unify, relation and solve";
  return history_laws({
      {"types/twin", "After every command, the solver and its naive twin agree", any, is_history,
       draw_any_history, agrees_with_twin},
      {"types/order", "Shuffled, swapped and repeated steps, with solves anywhere, end alike",
       "a history with no protected side", is_unprotected, draw_history, is_order_independent},
      {"types/monotone", "A later resolution is an instance of an earlier one", any, is_history,
       draw_any_history, is_monotone},
      {"types/resolve", "Resolve is idempotent and leaves no solved variable behind", any,
       is_history, draw_any_history, resolves_fully},
      {"types/atomic", "A history goes on as if its failed unify had not been there",
       "a history in which a unify fails", has_failing_unify, draw_any_history, is_atomic},
      {"types/wake-ups", "After solve, waking every relation changes nothing", any, is_history,
       draw_history, loses_no_wake_up},
      {"types/broadcast",
       "Broadcast agrees with the back end, also when the sizes arrive afterwards",
       "two f32 tensor types of at most five sizes below 10", are_two_shapes, draw_two_shapes,
       broadcasts_as_the_backend, has_backend},
  });
}

}  // namespace assay::properties
