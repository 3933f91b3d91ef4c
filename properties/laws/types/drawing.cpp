#include "assay/properties/laws/types/drawing.hpp"

#include <algorithm>

namespace assay::properties {
namespace {

using types::Form;
using types::Term;
using types::Terms;

Term draw_size(Random& random) {
  return {Form::constant, random.pick({"0", "1", "1", "2", "2", "3", "3"})};
}
std::string draw_variable_name(Random& random) { return random.pick({"a", "a", "b", "b", "c"}); }

Term draw_leaf(Random& random) {
  switch (random.below(8)) {
    case 0: return {Form::global, random.pick({"G", "H"})};
    case 1: return {Form::prim, random.pick({"f32", "i32"})};
    case 2:
    case 3:
    case 4: return {Form::variable, draw_variable_name(random)};
    default: return draw_constant_tensor(random);
  }
}

std::vector<std::string> draw_binders(Random& random) {
  std::vector<std::string> names{"a", "b", "c"};
  random.shuffle(names);
  names.resize(random.pick({0, 1, 1, 2, 2, 3}));
  return names;
}

Term draw_term(Random& random, int depth);

Terms draw_terms(Random& random, int depth, std::int64_t fewest, std::int64_t most) {
  Terms terms(random.between(fewest, most));
  for (Term& term : terms) term = draw_term(random, depth);
  return terms;
}

Term draw_function(Random& random, int depth) {
  Term function{Form::function, "", draw_terms(random, depth, 1, 3), draw_binders(random),
                random.chance(0.15) ? 1U : 0U};
  if (function.constraints > 0)
    function.parts.insert(function.parts.begin(),
                          {Form::relation, "Identity", draw_terms(random, 0, 1, 2)});
  return function;
}

Term draw_term(Random& random, int depth) {
  if (depth == 0 || random.chance(0.2)) return draw_leaf(random);
  --depth;
  switch (random.below(14)) {
    case 0: return {Form::ref, "", draw_terms(random, depth, 1, 1)};
    case 1:
      return {Form::pointer, random.pick({"global", "shared"}), draw_terms(random, depth, 1, 1)};
    case 2: return {Form::call, "", draw_terms(random, depth, 1, 3)};
    case 3:
      return {Form::relation, random.pick({"Identity", "Broadcast"}),
              draw_terms(random, depth, 0, 3)};
    case 4: {
      Term declaration{Form::data,
                       "List",
                       {{Form::constructor, "Nil"},
                        {Form::constructor, "Cons", draw_terms(random, depth, 0, 2)}},
                       draw_binders(random)};
      declaration.parts.resize(random.between(0, 2));
      return declaration;
    }
    default:
      return random.chance(0.5) ? types::tuple(draw_terms(random, depth, 0, 3))
                                : draw_function(random, depth);
  }
}

Command draw_equation(Random& random, Generaliser& generalise) {
  const Term ground = generalise.ground();
  Terms pair{generalise(ground), generalise(ground)};
  if (random.chance(0.4)) pair[0] = damaged(random, pair[0]);
  if (random.chance(0.3)) pair[1] = renamed(pair[1]);
  random.shuffle(pair);
  return {Verb::unify, pair};
}

/// A generic function against one with fewer parameters, which is often an instance of it.
Command draw_instantiation(Random& random, Generaliser& generalise) {
  Term generic = draw_function(random, 2);
  Term instance = generic;
  instance.binders.resize(random.below(std::max<std::size_t>(generic.binders.size(), 1)));
  types::Replacements arguments;
  for (std::size_t i = instance.binders.size(); i < generic.binders.size(); ++i)
    arguments[generic.binders[i]] = draw_leaf(random);
  Terms pair{generic, with_binders(with_positions(substituted(instance, arguments)), "v")};
  for (Term& side : pair) {
    if (random.chance(0.5)) side = generalise(side);
  }
  random.shuffle(pair);
  return {Verb::unify, pair};
}

/// Tensors and holes from a small stock, so that relations feed each other.
Term draw_operand(Random& random, double hole_share) {
  if (random.chance(hole_share)) return types::hole(random.pick({"s", "t", "u", "w"}));
  Term tensor{Form::tensor, random.chance(0.97) ? "f32" : "i32",
              Terms(random.pick({1, 1, 1, 1, 2}))};
  for (Term& size : tensor.parts) {
    size = random.pick<Term>({{Form::constant, "1"},
                              {Form::constant, "3"},
                              draw_size(random),
                              {Form::any},
                              {Form::symbol, "i"},
                              {Form::symbol, "j"}});
  }
  return tensor;
}

/// Any compound form around `inner`.
Term wrapped(Random& random, const Term& inner) {
  switch (random.below(7)) {
    case 0: return {Form::ref, "", {inner}};
    case 1: return {Form::pointer, "global", {inner}};
    case 2: return {Form::call, "", {{Form::global, "G"}, inner}};
    case 3: return {Form::function, "", {inner, {}}, draw_binders(random)};
    case 4: return {Form::function, "", {{Form::relation, "Identity", {inner}}, {}}, {}, 1};
    case 5: return {Form::function, "", {inner}};
    default: return types::tuple({draw_leaf(random), inner});
  }
}

Command draw_relation(Random& random, Generaliser& generalise) {
  const Term out = draw_operand(random, 0.9);
  if (random.chance(0.5)) {
    const char* rule = random.chance(0.9) ? "Broadcast" : "BroadcastCompare";
    return {Verb::relation,
            {{Form::relation, rule, {draw_operand(random, 0.4), draw_operand(random, 0.4), out}}}};
  }
  const char* rule = random.chance(0.6) ? "WhenKnown" : "Identity";
  if (random.chance(0.4))
    return {Verb::relation, {{Form::relation, rule, draw_equation(random, generalise).types}}};
  if (random.chance(0.5))
    return {Verb::relation, {{Form::relation, rule, {draw_operand(random, 0.7), out}}}};
  const Term result = types::hole(random.pick({"x", "y", "z"}));
  return {Verb::relation,
          {{Form::relation, rule, {wrapped(random, draw_operand(random, 0.8)), result}}}};
}

}  // namespace

Term draw_constant_tensor(Random& random) {
  Term tensor{Form::tensor, random.chance(0.85) ? "f32" : "i32", Terms(random.between(0, 3))};
  for (Term& size : tensor.parts) size = draw_size(random);
  return tensor;
}

Term draw_ground_type(Random& random) {
  return draw_term(random, static_cast<int>(random.between(1, 3)));
}

/// The parts are compared with positions for their bound variables, as the solver sees them.
Term Generaliser::operator()(const Term& ground) {
  return with_binders(generalised(with_positions(ground), false), "v");
}

Term Generaliser::ground() {
  const Term earlier =
      named_.empty() ? Term{Form::any} : with_binders(random_.pick(named_).second, "v");
  const bool is_loose =
      contains(earlier, [](const Term& part) { return part.form == Form::position; });
  return earlier.is_size() || is_loose || random_.chance(0.5) ? draw_ground_type(random_) : earlier;
}

Term Generaliser::unknown_for(const Term& part) {
  if (part.is_size() && random_.chance(0.3)) return {Form::any};
  const auto same = std::ranges::find(named_, part, &std::pair<Term, Term>::second);
  if (same != named_.end() && random_.chance(0.7)) return same->first;
  const std::string name = (part.is_size() ? "n" : "h") + std::to_string(named_.size());
  return named_.emplace_back(Term{part.is_size() ? Form::symbol : Form::hole, name}, part).first;
}

Term Generaliser::generalised(Term term, bool must_keep_form) {
  if (!must_keep_form && random_.chance(term.is_size() ? 0.35 : 0.18)) return unknown_for(term);
  for (std::size_t i = 0; i < term.parts.size() && term.form != Form::data; ++i)
    term.parts[i] = generalised(term.parts[i], i < term.constraints);
  return term;
}

Term damaged(Random& random, Term term) {
  if (term.is_size())
    return random.chance(0.7) ? draw_size(random)
                              : Term{Form::symbol, random.pick({"n0", "n1", "n2"})};
  if (term.parts.size() > term.constraints && term.form != Form::data && random.chance(0.7)) {
    Term& part = term.parts[term.constraints + random.below(term.parts.size() - term.constraints)];
    part = damaged(random, part);
    return term;
  }
  if (!term.binders.empty() && random.chance(0.5)) {
    random.chance(0.5) ? term.binders.pop_back() : random.shuffle(term.binders);
    return term;
  }
  if (random.chance(0.2)) return wrapped(random, term);
  return random.chance(0.3) ? types::hole(random.pick({"h0", "h1", "h2"})) : draw_term(random, 1);
}

Term renamed(const Term& term) { return with_binders(with_positions(term), "w"); }

Term draw_type(Random& random) {
  const Term ground = draw_ground_type(random);
  return random.chance(0.5) ? ground : Generaliser(random)(ground);
}

History draw_equations(Random& random) {
  Generaliser generalise(random);
  History history(random.between(1, 3));
  for (Command& command : history)
    command = (random.chance(0.15) ? draw_instantiation : draw_equation)(random, generalise);
  return history;
}

History draw_history(Random& random) {
  Generaliser generalise(random);
  History history(random.between(2, 8));
  for (Command& command : history) {
    const double kind = random.fraction();
    if (kind < 0.2)
      command = {Verb::solve};
    else if (kind < 0.55)
      command = draw_relation(random, generalise);
    else if (kind < 0.85)
      command = {Verb::unify, {draw_operand(random, 0.7), draw_operand(random, 0.2)}};
    else
      command = (kind < 0.88 ? draw_instantiation : draw_equation)(random, generalise);
  }
  history.push_back({Verb::solve});
  return history;
}

History draw_ring(Random& random) {
  const std::int64_t length = random.between(1, random.chance(0.9) ? 4 : 12);
  History ring;
  for (std::int64_t i = 0; i < length; ++i) {
    const Term next = types::hole("h" + std::to_string((i + 1) % length));
    ring.push_back({Verb::unify,
                    {types::hole("h" + std::to_string(i)),
                     i > 0 && random.chance(0.2) ? next : wrapped(random, next)}});
  }
  random.shuffle(ring);
  return ring;
}

}  // namespace assay::properties
