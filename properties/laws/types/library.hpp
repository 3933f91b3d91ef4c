#pragma once

// A library's types and its solver, seen as the reference's plain trees.

#include <memory>

#include "assay/core/outline.hpp"
#include "assay/properties/laws/subject.hpp"
#include "assay/reference/types/solver.hpp"

namespace assay::properties {

namespace types = reference::types;

/// One solver. Made-up names in its answers can be handed back to it.
struct TypeSolver {
  std::function<types::Answer(const types::Term&, const types::Term&, types::Protect)> unify;
  std::function<types::Answer(const types::Term&)> resolve;
  std::function<bool(const types::Term&)> add_relation;
  std::function<std::string()> solve;
  std::function<void()> wake_all;
};

/// What came of changing `@Old` to `@New`, and the size `old` to `new`, with a mutator.
struct Mutation {
  types::Term result;
  /// The nodes that are no longer the same object.
  std::size_t rebuilt = 0;
  bool keeps_spans = true;
};

struct Inferred {
  /// The first fault, or nothing.
  std::string fault;
  /// Of every step's results, in order.
  types::Terms results;
};

struct TypeLibrary {
  using Term = types::Term;

  std::function<TypeSolver()> solver;
  std::function<Term(const Term&, const types::Replacements&)> bind;
  /// Whether binding nothing gives the very same object.
  std::function<bool(const Term&)> survives_empty_bind;
  /// The two are built with different spans.
  std::function<bool(const Term&, const Term&)> alpha_equal;
  std::function<std::size_t(const Term&)> hash;
  std::function<Mutation(const Term&)> mutate;
  std::function<std::string(const Term&)> print;
  std::function<Term(const std::string&)> parse;
  /// Infers a program's types, then learns those in `facts`, and infers on.
  std::function<Inferred(const Outline&, const types::Replacements& facts)> infer;
};

const TypeLibrary& engine_type_library();
/// The subject's own, or the engine's for a back end that has none.
const TypeLibrary& type_library_of(const Subject& subject);
types::Term tensor_term(const Literal& literal);
/// The reference's solver, behind the same interface.
TypeSolver naive_solver();

}  // namespace assay::properties
