#include "assay/properties/generate/nearby.hpp"

#include "assay/properties/generate/random.hpp"
#include "assay/properties/shrink/shrink.hpp"

namespace assay::properties {
namespace {

/// A move is common to all elements, or each has its own; it is slight, or several octaves.
Literal moved(const Literal& literal, Random& random) {
  const double octaves = random.pick({0.001, 0.1, 1.0, 6.0});
  const bool together = random.chance(0.5);
  double factor = std::exp2(octaves * random.normal());
  std::vector<Number> values = literal.values();
  for (Number& value : values) {
    if (!together) factor = std::exp2(octaves * random.normal());
    const Number scaled = nearest(literal.dtype, as_complex(value) * factor);
    if (std::isfinite(std::abs(as_complex(scaled)))) value = scaled;
  }
  return Literal::of(literal.dtype, literal.shape, values, literal.layout);
}

}  // namespace

std::optional<Program> with_nearby_values(Program program, std::uint64_t seed, const Scope& scope) {
  Random random(seed);
  std::vector<Literal*> movable;
  for (Input& input : program.inputs) {
    if (is_inexact(input.literal.dtype)) movable.push_back(&input.literal);
  }
  if (movable.empty()) return std::nullopt;
  Literal& literal = *random.pick(movable);
  literal = moved(literal, random);
  if (!is_valid(program, scope.declaration ? scope.declaration->conventions : Conventions{}))
    return std::nullopt;
  return program;
}

}  // namespace assay::properties
