#pragma once

#include <compare>
#include <cstdint>

#include "assay/core/program.hpp"

namespace assay::properties {

/// The one order of "simpler", with the weightiest count first. Every shrink lowers it, so
/// shrinking ends.
struct Complexity {
  std::int64_t steps = 0;
  std::int64_t names_read = 0;
  std::int64_t elements = 0;
  std::int64_t axes = 0;
  std::int64_t inputs = 0;
  std::int64_t dtypes = 0;
  std::int64_t layouts = 0;
  std::int64_t arguments = 0;
  std::int64_t distinct_values = 0;
  std::int64_t digits = 0;

  auto operator<=>(const Complexity&) const = default;
};

Complexity complexity(const Program& program);

/// The values that differ from each other, the most complex first.
std::vector<Number> distinct_values(const Literal& literal);

}  // namespace assay::properties
