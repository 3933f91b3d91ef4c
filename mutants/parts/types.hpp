#pragma once

// For each law about types, a library that breaks it.

#include <algorithm>

#include "assay/properties/laws/types/library.hpp"

namespace assay::mutants::spoiled_types {

using properties::TypeLibrary;
using properties::TypeSolver;
using reference::types::Answer;
using reference::types::Form;
using reference::types::Protect;
using reference::types::Term;

using Unify = Answer (*)(const TypeSolver& right, const Term&, const Term&, Protect);

inline TypeLibrary with_solver(const std::function<void(TypeSolver&)>& spoil) {
  TypeLibrary library = properties::engine_type_library();
  library.solver = [spoil] {
    TypeSolver solver = properties::engine_type_library().solver();
    spoil(solver);
    return solver;
  };
  return library;
}

inline TypeLibrary with_unify(Unify unify) {
  return with_solver(
      [unify](TypeSolver& solver) { solver.unify = std::bind_front(unify, solver); });
}

inline Answer fills_left_holes_only(const TypeSolver& right, const Term& a, const Term& b,
                                    Protect protect) {
  return b.form == Form::hole ? Answer{{}, "mismatch"} : right.unify(a, b, protect);
}

inline Answer answers_with_the_left(const TypeSolver& right, const Term& a, const Term& b,
                                    Protect protect) {
  const Answer answer = right.unify(a, b, protect);
  return answer.type ? Answer{a} : answer;
}

inline Answer refuses_what_holds_already(const TypeSolver& right, const Term& a, const Term& b,
                                         Protect protect) {
  return right.resolve(a).type == right.resolve(b).type ? Answer{{}, "mismatch"}
                                                        : right.unify(a, b, protect);
}

inline Answer keeps_half_a_failure(const TypeSolver& right, const Term& a, const Term& b,
                                   Protect protect) {
  Answer answer = right.unify(a, b, protect);
  if (answer.type) return answer;
  for (const Term& unknown : unknowns(reference::types::tuple({a, b}))) {
    if (unknown.form == Form::hole) right.unify(unknown, {}, {});
  }
  return answer;
}

inline bool two_symbols_meet(const Term& a, const Term& b) {
  if (a.form == Form::symbol && b.form == Form::symbol) return a != b;
  return same_head(a, b) && !std::ranges::equal(a.parts, b.parts, std::not_fn(two_symbols_meet));
}

inline Answer keeps_symbols_apart(const TypeSolver& right, const Term& a, const Term& b,
                                  Protect protect) {
  return two_symbols_meet(a, b) ? Answer{{}, "mismatch"} : right.unify(a, b, protect);
}

inline Answer protects_nothing(const TypeSolver& right, const Term& a, const Term& b, Protect) {
  return right.unify(a, b, Protect::neither);
}

inline Answer accepts_cycles(const TypeSolver& right, const Term& a, const Term& b,
                             Protect protect) {
  const Answer answer = right.unify(a, b, protect);
  return answer.code == "occurs" ? Answer{b} : answer;
}

inline void resolve_to_ever_deeper_types(TypeSolver& solver) {
  solver.resolve = [right = solver.resolve](const Term& term) {
    return Answer{map_leaves(right(term).type.value_or(Term{}), [](const Term& leaf) {
      return leaf.form == Form::hole ? Term{Form::ref, "", {leaf}} : leaf;
    })};
  };
}

inline void forget_at_solve(TypeSolver& solver) {
  const auto forgot = std::make_shared<bool>(false);
  solver.solve = [forgot, right = solver.solve] { return *forgot = true, right(); };
  solver.resolve = [forgot, right = solver.resolve](const Term& term) {
    return *forgot ? Answer{term} : right(term);
  };
}

inline void sleep_until_woken(TypeSolver& solver) {
  const auto is_awake = std::make_shared<bool>(false);
  solver.wake_all = [is_awake] { *is_awake = true; };
  solver.solve = [is_awake, right = solver.solve] { return *is_awake ? right() : "stuck"; };
}

inline Term bind_as_text(const Term& term, const reference::types::Replacements& replacements) {
  return map_leaves(term, [&](const Term& leaf) {
    return leaf.form == Form::variable && replacements.contains(leaf.name)
               ? replacements.at(leaf.name)
               : leaf;
  });
}

inline TypeLibrary library_for(const std::string& law) {
  const std::map<std::string, Unify> unifiers{{"types/reflexive", refuses_what_holds_already},
                                              {"types/sound", answers_with_the_left},
                                              {"types/symmetric", fills_left_holes_only},
                                              {"types/idempotent", refuses_what_holds_already},
                                              {"types/most-general", keeps_symbols_apart},
                                              {"types/associative", fills_left_holes_only},
                                              {"types/no-cycles", accepts_cycles},
                                              {"types/twin", protects_nothing},
                                              {"types/order", fills_left_holes_only},
                                              {"types/atomic", keeps_half_a_failure}};
  if (unifiers.contains(law)) return with_unify(unifiers.at(law));
  if (law == "types/resolve") return with_solver(resolve_to_ever_deeper_types);
  if (law == "types/monotone") return with_solver(forget_at_solve);
  if (law == "types/wake-ups" || law == "types/broadcast") return with_solver(sleep_until_woken);
  const TypeLibrary& right = properties::engine_type_library();
  TypeLibrary library = right;
  if (law == "types/bind") library.bind = bind_as_text;
  if (law == "types/alpha") library.alpha_equal = std::equal_to{};
  if (law == "types/mutator") {
    library.mutate = [&right](const Term& term) {
      return properties::Mutation{right.mutate(term).result, 1};
    };
  }
  if (law == "types/text") {
    library.print = [&right](const Term& term) {
      return right.print(term.form == Form::ref ? term.parts.front() : term);
    };
  }
  if (law == "types/substitution") {
    library.infer = [&right](const Outline& outline, const auto&) {
      return right.infer(outline, {});
    };
  }
  return library;
}

}  // namespace assay::mutants::spoiled_types
