#pragma once

// The solver's store: terms in a union-find that can be rolled back.

#include <deque>
#include <optional>
#include <unordered_map>

#include "assay/engine/solver/type.hpp"

namespace assay::engine::types {

using TermId = std::uint32_t;

struct Term {
  enum class Sort : std::uint8_t {
    node,         // `source` gives its head; the children are its dims, or its parts but parameters
    hole,         // `source`
    constant,     // `dim`
    size,         // `dim`, a symbol or unnamed
    position,     // parameter `index` of the quantifier that is `outward` steps out
    placeholder,  // rigid, and equal to itself alone
  };

  Sort sort;
  Type source;
  Dim dim;
  std::vector<TermId> children;
  std::uint32_t outward = 0;
  std::uint32_t index = 0;

  bool is_open() const { return sort == Sort::hole || sort == Sort::size; }
  /// How many parameters it binds. With none, it is no quantifier.
  std::uint32_t binds() const {
    return sort == Sort::node ? static_cast<std::uint32_t>(source.head().parameter_count) : 0;
  }
};

/// What a term may refer to, in every place where it stands.
struct Room {
  /// The parameter counts of the quantifiers around it, from the inside out.
  std::vector<std::uint32_t> quantifiers;
  bool takes_placeholders = false;

  bool operator==(const Room&) const = default;
};

class Graph {
 public:
  /// The class of `from`, a root until then, joined that of `into`.
  struct Merge {
    TermId from;
    TermId into;
    bool stays_open;
  };

  /// A state to return to.
  struct Mark {
    std::size_t terms;
    std::size_t changes;
    std::size_t merges;
  };

  TermId add(Term term);
  /// A hole or a size variable has one term, however often it is written.
  TermId add_variable(Term term);

  TermId root(TermId id) const;
  /// What the class stands for: its value, or else its first member by name.
  const Term& value(TermId id) const { return terms_[classes_[root(id)].value]; }
  /// Joins two classes. The caller unifies the children if both have a value.
  void merge(TermId a, TermId b);

  /// Narrows a term's room, and its parts'. False if a position or a placeholder does not fit.
  bool confine(TermId id, const Room& room);
  /// Confines each class that was merged since the mark to the rooms of both halves.
  bool confine_merged(const Mark& since);

  /// The open classes in a term, each once. Nothing if the term contains itself.
  std::optional<std::vector<TermId>> open_classes(TermId id) const;

  Mark mark() const { return {terms_.size(), changes_.size(), merges_.size()}; }
  void roll_back(const Mark& mark);
  /// Makes every change final, and gives the merges since the last commit.
  std::vector<Merge> commit();

 private:
  struct Class {
    TermId parent;
    TermId value;
    std::uint32_t size = 1;
    /// Nothing until it stands somewhere.
    std::optional<Room> room;
  };

  Class& changed(TermId id);

  std::deque<Term> terms_;
  std::deque<Class> classes_;
  std::unordered_map<std::string, TermId> symbols_;
  std::unordered_map<std::uint64_t, TermId> identities_;
  std::vector<std::pair<TermId, Class>> changes_;
  std::vector<Merge> merges_;
};

}  // namespace assay::engine::types
