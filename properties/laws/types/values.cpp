// The laws of types as values: bind, alpha equality, the mutator and the notation.

#include <fmt/format.h>

#include <algorithm>

#include "assay/properties/laws/breach.hpp"
#include "assay/properties/laws/catalogue.hpp"
#include "assay/properties/laws/types/drawing.hpp"

namespace assay::properties {
namespace {

using types::Form;
using types::Replacements;
using types::Term;

bool are_types(const History& history) {
  return !history.empty() &&
         std::ranges::count(history, Verb::type, &Command::verb) == std::ssize(history);
}

History draw_one(Random& random) { return {{Verb::type, {draw_type(random)}}}; }

bool is_substitution(const History& history) {
  const auto replaces = [](const Command& each) {
    return each.verb >= Verb::bind && each.types[0].form == Form::variable;
  };
  return !history.empty() && history[0].verb == Verb::type &&
         std::all_of(history.begin() + 1, history.end(), replaces);
}

History draw_substitution(Random& random) {
  History history = draw_one(random);
  for (const Verb verb : {Verb::bind, Verb::then}) {
    for (const char* name : {"a", "b", "c"}) {
      const Term variable{Form::variable, random.pick({"a", "b", "c"})};
      if (random.chance(0.5))
        history.push_back(
            {verb, {{Form::variable, name}, random.chance(0.5) ? variable : draw_type(random)}});
    }
  }
  return history;
}

Replacements replacements_of(const History& history, Verb verb) {
  Replacements found;
  for (const Command& command : history) {
    if (command.verb == verb) found[command.types[0].name] = command.types[1];
  }
  return found;
}

std::set<std::string> free_after(const Term& type, const Replacements& replacements) {
  std::set<std::string> free;
  for (const std::string& name : free_variables(type))
    free.merge(replacements.contains(name) ? free_variables(replacements.at(name))
                                           : std::set{name});
  return free;
}

std::string binds_in_scope(const Subject& subject, const History& history) {
  const TypeLibrary& library = *subject.types;
  const Term& type = history[0].types[0];
  const Replacements first = replacements_of(history, Verb::bind);
  const Replacements second = replacements_of(history, Verb::then);
  expect(library.survives_empty_bind(type), "binding nothing gives another object");
  const Term once = library.bind(type, first);
  expect_same("the result", once, substituted(type, first));
  expect_same("the result with other bound names", library.bind(renamed(type), first), once);
  expect(free_variables(once) == free_after(type, first),
         "the result has other free variables than its parts");
  Replacements composite = second;
  for (const auto& [name, value] : first) composite[name] = renamed(library.bind(value, second));
  expect_same("the composite's result", library.bind(type, composite),
              library.bind(renamed(once), second));
  return "";
}

History draw_near_types(Random& random) {
  const Term type = draw_type(random);
  History history{
      {Verb::type, {type}}, {Verb::type, {renamed(type)}}, {Verb::type, {damaged(random, type)}}};
  random.shuffle(history);
  return history;
}

/// Equality of trees with positions is an equivalence, so agreeing with it makes one.
std::string is_alpha_equality(const Subject& subject, const History& history) {
  for (const Command& left : history) {
    for (const Command& right : history) {
      const Term& a = left.types[0];
      const Term& b = right.types[0];
      const bool equal = with_positions(a) == with_positions(b);
      expect(subject.types->alpha_equal(a, b) == equal,
             fmt::format("{} and {} compare {}", text(a), text(b), equal ? "unequal" : "equal"));
      expect(!equal || subject.types->hash(a) == subject.types->hash(b),
             "equal types hash differently");
    }
  }
  return "";
}

Term marker(const Term& leaf, bool is_new) {
  return leaf.is_size() ? Term{Form::symbol, is_new ? "new" : "old"}
                        : Term{Form::global, is_new ? "New" : "Old"};
}

bool is_marked(const Term& leaf) { return leaf == marker(leaf, false); }

History draw_marked(Random& random) {
  const auto may_mark = [](const Term& leaf) {
    return leaf.form != Form::constructor && leaf.form != Form::relation;
  };
  bool is_done = random.chance(0.2);
  return {{Verb::type, {map_leaves(draw_type(random), [&](const Term& leaf) {
             const bool marks = !is_done && may_mark(leaf) && random.chance(0.4);
             is_done |= marks;
             return marks ? marker(leaf, false) : leaf;
           })}}};
}

std::string rebuilds_only_ancestors(const Subject& subject, const History& history) {
  for (const Command& command : history) {
    const Term& type = command.types[0];
    std::size_t ancestors = 0;
    contains(type, [&](const Term& node) {
      ancestors +=
          !node.is_size() && node.form != Form::constructor && contains(node, is_marked) ? 1 : 0;
      return false;
    });
    const Mutation mutation = subject.types->mutate(type);
    expect_same("the result", mutation.result, map_leaves(type, [](const Term& leaf) {
                  return is_marked(leaf) ? marker(leaf, true) : leaf;
                }));
    expect(mutation.rebuilt == ancestors,
           fmt::format("{} nodes were rebuilt, not {}", mutation.rebuilt, ancestors));
    expect(mutation.keeps_spans, "a rebuilt node lost its span");
  }
  return "";
}

std::string reads_back(const Subject& subject, const History& history) {
  for (const Command& command : history) {
    const Term& type = command.types[0];
    const std::string printed = subject.types->print(type);
    expect_same("the reading of " + printed, subject.types->parse(printed), type);
    expect_same("the reading of " + text(type), subject.types->parse(text(type)), type);
  }
  return "";
}

}  // namespace

std::vector<Law> type_value_laws() {
  return history_laws({
      {"types/bind",
       "Bind is simultaneous, composes, and neither captures nor touches a bound variable",
       "a type, then lines of bind and then", is_substitution, draw_substitution, binds_in_scope},
      {"types/alpha",
       "Alpha equality is an equivalence that ignores spans and bound names, and agrees with the "
       "hash",
       "a list of types", are_types, draw_near_types, is_alpha_equality},
      {"types/mutator",
       "A mutator rebuilds the ancestors of what changed, with their spans, and nothing else",
       "a list of types", are_types, draw_marked, rebuilds_only_ancestors},
      {"types/text", "A printed type reads back alpha-equal", "a list of types", are_types,
       draw_one, reads_back},
  });
}

}  // namespace assay::properties
