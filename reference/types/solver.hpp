#pragma once

// The type solver by the book. Solving a variable rewrites every term, and solve runs every
// relation again until nothing changes.

#include <optional>

#include "assay/reference/types/terms.hpp"

namespace assay::reference::types {

enum class Protect { neither, left, right };

/// A type, or the code of the error.
struct Answer {
  std::optional<Term> type;
  std::string code;
};

class Solver {
 public:
  Answer unify(const Term& left, const Term& right, Protect protect = Protect::neither);
  Answer resolve(const Term& type) const;
  bool add_relation(const Term& relation);
  /// "solved", "stuck" or "error".
  std::string solve();

 private:
  /// One axis of a broadcast is a relation too, which never makes the solver stuck.
  struct Pending {
    Term relation;
    bool is_over = false;
    bool operator==(const Pending&) const = default;
  };

  Term made_up(Form form);
  Term admit(const Term& written);
  Term solved(const Term& term) const;
  void equate(const Term& left, const Term& right);
  void give(const Term& unknown, const Term& value);
  void check_scopes() const;
  Term instance(const Term& function, Form of);
  Term unify_or_throw(const Term& left, const Term& right, Protect protect);

  /// Each says whether the relation is finished.
  bool run(const Term& relation);
  bool broadcast(const Term& relation);
  bool broadcast_axis(const Term& x, const Term& y, const Term& z);

  /// By the unknown's text. No value holds an unknown that has a value.
  Replacements values_;
  /// Each must resolve to a term with no loose position and no placeholder.
  Terms admitted_;
  /// These may hold placeholders.
  Terms instance_holes_;
  std::vector<Pending> pending_;
  bool has_failed_ = false;
  int names_made_ = 0;
};

}  // namespace assay::reference::types
