#pragma once

// The case of a law about types: a list of commands, one to a line.

#include "assay/properties/generate/random.hpp"
#include "assay/properties/laws/law.hpp"
#include "assay/properties/laws/types/library.hpp"

namespace assay::properties {

enum class Verb {
  unify,
  unify_keep_left,
  unify_keep_right,
  relation,
  solve,
  type,  // a type that the law speaks of
  bind,  // a variable and its replacement
  then,  // the same, for a second substitution
};

struct Command {
  Verb verb;
  types::Terms types;

  bool unifies() const { return verb <= Verb::unify_keep_right; }
  bool operator==(const Command&) const = default;
};

using History = std::vector<Command>;

std::string history_text(const History& history);
/// Throws NotationError.
History parse_history(std::string_view body);
/// Histories with fewer commands or plainer types.
std::vector<History> simpler_histories(const History& history);

/// What a command gave: a type or "" for success, a status, or "error".
struct Reply {
  std::string status;
  std::optional<types::Term> type;

  bool failed() const { return status == "error"; }
};

Reply obey(const TypeSolver& solver, const Command& command);
/// What every hole and size symbol of the history resolves to, as one type.
types::Term state_of(const TypeSolver& solver, const History& history);

struct HistoryLaw {
  std::string_view name;
  std::string_view statement;
  /// Completes "its case must be ...".
  std::string_view premise;
  bool (*is_case)(const History&);
  History (*draw)(Random&);
  /// Gives the case's label, or ends as breach.hpp says.
  std::string (*check)(const Subject&, const History&);
  bool (*concerns)(const Subject&) = [](const Subject& subject) {
    return subject.types != nullptr;
  };
};

std::vector<Law> history_laws(std::initializer_list<HistoryLaw> laws);

/// Breaks the law unless the two are equal but for bound and made-up names.
void expect_same(std::string_view what, const types::Term& actual, const types::Term& expected);

}  // namespace assay::properties
