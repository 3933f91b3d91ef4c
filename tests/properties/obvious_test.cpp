#include <gtest/gtest.h>

#include "assay/core/notation.hpp"
#include "assay/properties/generate/stress.hpp"

namespace assay::properties {
namespace {

bool holds(const std::vector<Number>& numbers, Obvious kind) {
  std::multiset<double> values;
  for (const Number& each : numbers) {
    if (std::isnan(as_double(each))) return kind == Obvious::nan;
    values.insert(as_double(each));
  }
  if (values.empty() || kind == Obvious::nan) return false;
  const double least = *values.begin(), most = *values.rbegin();
  return std::array{most == HUGE_VAL,   least == -HUGE_VAL,
                    values.contains(0), std::ranges::adjacent_find(values) != values.end(),
                    most > 89,          least < -104}[static_cast<std::size_t>(kind) - 2];
}

/// Other families have operators that take no such value, or no tensor at all.
TEST(ObviousValues, AreCertainForEveryOperatorOnFloats) {
  using enum Family;
  for (const Signature& op : operators()) {
    if (!std::set{unary, binary, reductions, scans, activations, normalisation, products}.contains(
            op.family))
      continue;
    for (int kind = 1; kind <= obvious_kinds; ++kind) {
      for (std::uint64_t seed = 0; seed < 3; ++seed) {
        const Scope scope{{&op}, {DType::f32, DType::c64}, {"value", "vjp"}, 1, 400};
        const auto program = draw_obvious_program(seed, scope, static_cast<Obvious>(kind));
        EXPECT_TRUE(program && std::ranges::any_of(program->inputs,
                                                   [&](const Input& input) {
                                                     return holds(input.literal.values(),
                                                                  static_cast<Obvious>(kind));
                                                   }))
            << op.name << " lacks the kind " << kind;
      }
    }
  }
}

}  // namespace
}  // namespace assay::properties
