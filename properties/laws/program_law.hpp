#pragma once

// Laws whose case is a program, from which the check derives what it runs.

#include <initializer_list>
#include <optional>

#include "assay/properties/generate/random.hpp"
#include "assay/properties/laws/law.hpp"

namespace assay::properties {

/// The programs that a law speaks of.
struct Premise {
  /// Completes "its case must be ...".
  std::string_view description;
  /// Asked of every program that is drawn, shrunk or read, so a check can rely on it.
  bool (*holds)(const Program&);
  /// A word that every shrink must keep, and that joins the finding's id.
  std::string (*essence)(const Program&) = nullptr;
};

struct ProgramLaw {
  std::string_view name;
  std::string_view statement;
  Premise premise;
  /// It is asked again if its program misses the premise, but not if it gives none.
  std::optional<Program> (*draw)(Random&, const Scope&);
  oracles::Judgement (*check)(const Subject&, const Program&);
  bool (*concerns)(const Subject&) = has_backend;
};

std::vector<Law> erased(std::initializer_list<ProgramLaw> laws);

/// One valid step of an operator that is in the scope and `wanted`, with no derivative.
std::optional<Program> draw_step(Random& random, const Scope& scope,
                                 const std::function<bool(const Signature&)>& wanted);
std::optional<Program> draw_step(Random& random, const Scope& scope, std::string_view op);

/// A tensor of any shape and layout, which often holds the values that are easiest to lose.
Literal draw_tensor(Random& random, const Scope& scope, DType dtype, std::int64_t min_rank = 0,
                    std::int64_t max_rank = 4);

/// Whether the program is valid, and one step of this operator.
bool is_one_step(const Program& program, std::string_view op);

/// The input that an argument names.
const Literal& named_input(const Program& program, const Argument& argument);

}  // namespace assay::properties
