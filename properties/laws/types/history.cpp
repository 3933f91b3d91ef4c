#include "assay/properties/laws/types/history.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "assay/core/notation.hpp"
#include "assay/engine/solver/diagnostic.hpp"
#include "assay/properties/laws/breach.hpp"
#include "assay/properties/laws/law_of.hpp"
#include "assay/properties/laws/types/bridge.hpp"

namespace assay::properties {
namespace {

using types::Form;
using types::Term;

/// Each verb, and how many types it takes.
constexpr std::array<std::pair<std::string_view, std::size_t>, 8> verbs{{{"unify", 2},
                                                                         {"unify_keep_left", 2},
                                                                         {"unify_keep_right", 2},
                                                                         {"relation", 1},
                                                                         {"solve", 0},
                                                                         {"type", 1},
                                                                         {"bind", 2},
                                                                         {"then", 2}}};

/// The twin copies trees, so its time grows quickly with their size.
constexpr std::size_t longest_body = 20'000;

Command parse_command(std::string_view line, int number) {
  const std::size_t start = line.find_first_not_of(" \t");
  const std::size_t end =
      std::min(line.find_first_not_of("abcdefghijklmnopqrstuvwxyz_", start), line.size());
  const Position position{number, static_cast<int>(start) + 1};
  const auto* verb = std::ranges::find(verbs, line.substr(start, end - start),
                                       [](const auto& each) { return each.first; });
  if (verb == verbs.end())
    throw NotationError(position, "expected a command, such as unify, relation, solve or type");
  try {
    types::Terms terms =
        TypeBridge().parse(line.substr(end), {"", number, static_cast<int>(end) + 1});
    if (terms.size() == verb->second)
      return {static_cast<Verb>(verb - verbs.begin()), std::move(terms)};
  } catch (const engine::types::TypeError& error) {
    throw NotationError({number, error.diagnostic.span.first_column}, error.what());
  }
  throw NotationError(position, fmt::format("{} takes {} types", verb->first, verb->second));
}

std::size_t fewest_parts(const Term& term) {
  if (term.form == Form::function) return term.constraints + 1;
  return term.form == Form::ref || term.form == Form::pointer || term.form == Form::call ? 1 : 0;
}

types::Terms simpler_terms(const Term& term, bool must_keep_form) {
  types::Terms found;
  if (term.is_size())
    return term.form == Form::constant ? found : types::Terms{{Form::constant, "2"}};
  if (!must_keep_form && term != Term{}) found.emplace_back();
  for (std::size_t i = 0; i < term.parts.size(); ++i) {
    const Term& part = term.parts[i];
    const bool is_constraint = i < term.constraints;
    if (!must_keep_form && !part.is_size() && part.form != Form::constructor) found.push_back(part);
    if (is_constraint || term.parts.size() > fewest_parts(term)) {
      Term& shorter = found.emplace_back(term);
      shorter.parts.erase(shorter.parts.begin() + static_cast<std::ptrdiff_t>(i));
      shorter.constraints -= is_constraint ? 1 : 0;
    }
    for (Term& simpler : simpler_terms(part, is_constraint || part.form == Form::constructor))
      found.emplace_back(term).parts[i] = std::move(simpler);
  }
  if (!term.binders.empty()) found.emplace_back(term).binders.pop_back();
  return found;
}

/// Two types that must stay alike to fail can only shrink together.
void add_joint_shrinks(const History& history, std::size_t line, std::vector<History>& found) {
  const types::Terms& pair = history[line].types;
  if (pair.size() != 2 || !same_head(pair[0], pair[1])) return;
  const types::Terms left = simpler_terms(pair[0], false);
  const types::Terms right = simpler_terms(pair[1], false);
  for (std::size_t i = 0; i < std::min(left.size(), right.size()); ++i)
    found.emplace_back(history)[line].types = {left[i], right[i]};
  for (std::size_t i = 0; i < pair[0].parts.size(); ++i) {
    if (!pair[0].parts[i].is_size() && pair[0].form != Form::data)
      found.emplace_back(history)[line].types = {pair[0].parts[i], pair[1].parts[i]};
  }
}

Law erased(const HistoryLaw& law) {
  const auto draw = [law](Random& random, const Scope&) -> std::optional<History> {
    for (int draws = 0; draws < 100; ++draws) {
      if (History history = law.draw(random); law.is_case(history)) return history;
    }
    return std::nullopt;
  };
  const auto simpler = [law](const History& history) {
    std::vector<History> found = simpler_histories(history);
    std::erase_if(found, [&](const History& each) { return !law.is_case(each); });
    return found;
  };
  const auto parse = [law](std::string_view body, const CaseSource&) {
    History history = parse_history(body);
    if (law.is_case(history)) return history;
    throw NotationError({}, fmt::format("a case of {} must be {}", law.name, law.premise));
  };
  const auto check = [law](const Subject& subject, const History& history) {
    std::string label;
    oracles::Judgement judgement = judgement_of([&] { label = law.check(subject, history); });
    judgement.label = label;
    return judgement;
  };
  return erased(LawOf<History>{
      .name = law.name,
      .statement = law.statement,
      .concerns = law.concerns,
      .draw = draw,
      .shrinkable = [simpler](const History& root) { return tree_of(root, simpler); },
      .print = history_text,
      .parse = parse,
      .check = check});
}

}  // namespace

std::string history_text(const History& history) {
  std::string all;
  for (const Command& command : history) {
    all += verbs[static_cast<std::size_t>(command.verb)].first;
    for (const Term& type : command.types) all += " " + text(type);
    all += "\n";
  }
  return all;
}

History parse_history(std::string_view body) {
  if (body.size() > longest_body)
    throw NotationError({}, fmt::format("a history may have {} characters at most", longest_body));
  History history;
  std::istringstream lines{std::string(body)};
  int number = 1;
  for (std::string line; std::getline(lines, line); ++number) {
    line.resize(std::min(line.find('#'), line.size()));
    if (line.find_first_not_of(" \t\r") != std::string::npos)
      history.push_back(parse_command(line, number));
  }
  return history;
}

std::vector<History> simpler_histories(const History& history) {
  std::vector<History> found;
  for (std::size_t line = 0; line < history.size(); ++line) {
    History& shorter = found.emplace_back(history);
    shorter.erase(shorter.begin() + static_cast<std::ptrdiff_t>(line));
  }
  for (std::size_t line = 0; line < history.size(); ++line) {
    add_joint_shrinks(history, line, found);
    for (std::size_t i = 0; i < history[line].types.size(); ++i) {
      for (Term& simpler :
           simpler_terms(history[line].types[i], history[line].verb == Verb::relation))
        found.emplace_back(history)[line].types[i] = std::move(simpler);
    }
  }
  return found;
}

Reply obey(const TypeSolver& solver, const Command& command) {
  if (command.verb == Verb::solve) return {solver.solve()};
  if (command.verb == Verb::relation) return {solver.add_relation(command.types[0]) ? "" : "error"};
  if (!command.unifies()) return {};
  types::Answer answer =
      solver.unify(command.types[0], command.types[1], static_cast<types::Protect>(command.verb));
  return {answer.type ? "" : "error", std::move(answer.type)};
}

/// A hole may hold a position, so the unknowns stand under quantifiers with room for any.
Term state_of(const TypeSolver& solver, const History& history) {
  Term all;
  for (const Command& command : history) all.parts.push_back(types::tuple(command.types));
  types::Terms unknowns = types::unknowns(all);
  std::ranges::sort(unknowns, {}, types::text);
  Term state;
  for (const Term& each : unknowns)
    state.parts.push_back(each.is_size() ? Term{Form::tensor, "f32", {each}} : each);
  for (int depth = 0; depth < 4; ++depth) state = {Form::function, "", {state}, {"p", "q", "r"}};
  const types::Answer answer = solver.resolve(state);
  return answer.type.value_or(Term{Form::global, answer.code});
}

std::vector<Law> history_laws(std::initializer_list<HistoryLaw> laws) {
  std::vector<Law> all;
  for (const HistoryLaw& law : laws) all.push_back(erased(law));
  return all;
}

void expect_same(std::string_view what, const Term& actual, const Term& expected) {
  const Term found = canonical(actual);
  const Term wanted = canonical(expected);
  if (found != wanted)
    break_law(fmt::format("{} is {}, not {}", what, text(with_binders(found, "v")),
                          text(with_binders(wanted, "v"))));
}

}  // namespace assay::properties
