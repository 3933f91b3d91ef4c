#pragma once

#include <optional>

#include "assay/core/program.hpp"
#include "assay/properties/generate/scope.hpp"
#include "assay/properties/generate/swarm.hpp"

namespace assay::properties {

/// A valid program that depends on the seed and the scope alone. There is none when the scope
/// leaves nothing to draw, as with gelu on integers. Derivative steps are not evaluated while
/// drawing, so one may have no agreed result; the judge then counts it as undecided.
std::optional<Program> draw_program(std::uint64_t seed, const Scope& scope);

/// What a program's first step is, as far as a campaign keeps count.
struct Combination {
  const Signature* op;
  DType dtype;
  std::string mode;
  bool strided;

  static Combination of(const Program& program);
  auto operator<=>(const Combination&) const = default;
};

/// A program that opens with that combination, if the operator has it.
std::optional<Program> draw_program_of(const Combination& aim, std::uint64_t seed,
                                       const Scope& scope);

/// An operator of the scope, with a dtype and features that the back end takes for it.
struct Opening {
  const Signature* op;
  DType dtype;
  Swarm swarm;
};

std::optional<Opening> draw_opening(Random& random, const Scope& scope, bool differentiable);

/// Gives values to the inputs that a case file left without.
void draw_missing_values(Program& program, std::uint64_t seed);

}  // namespace assay::properties
