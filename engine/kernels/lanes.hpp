#pragma once

// Loops in the shapes that the compiler turns into vector instructions, under `vectorised`.

#include <array>
#include <cstdint>

#include "assay/engine/machine/vectors.hpp"

namespace assay::engine {

/// The floats in the widest vector.
inline constexpr std::int64_t lane_count = 16;

constexpr std::int64_t in_whole_lanes(std::int64_t count) {
  return (count + lane_count - 1) / lane_count * lane_count;
}

/// Calls `visit(i)` for each i below `count`, which is in whole lanes. With no scalar tail, a
/// result does not depend on its position.
template <class Visit>
void each_lane(std::int64_t count, Visit visit) {
  for (std::int64_t start = 0; start < count; start += lane_count) {
#pragma GCC ivdep
#pragma GCC unroll 1
    for (std::int64_t lane = 0; lane < lane_count; ++lane) visit(start + lane);
  }
}

/// Combines `total` with term(0), ..., term(count - 1), in an order that depends on `count` alone.
template <class Total, class Term, class Combine>
Total fold_terms(std::int64_t count, Total total, Term term, Combine combine) {
  constexpr std::int64_t width = 2 * lane_count;
  std::int64_t done = 0;
  if (std::is_arithmetic_v<Total> && count >= width) {
    std::array<Total, width> totals;
    for (; done < width; ++done) totals[done] = term(done);
    for (; done + width <= count; done += width) {
      for (std::int64_t lane = 0; lane < width; ++lane)
        totals[lane] = combine(totals[lane], static_cast<Total>(term(done + lane)));
    }
#pragma GCC unroll 5
    for (std::int64_t half = width / 2; half > 0; half /= 2) {
      for (std::int64_t lane = 0; lane < half; ++lane)
        totals[lane] = combine(totals[lane], totals[lane + half]);
    }
    total = combine(total, totals[0]);
  }
  for (; done < count; ++done) total = combine(total, static_cast<Total>(term(done)));
  return total;
}

// NaN propagates through these.
// NOLINTBEGIN(misc-redundant-expression): `b != b` finds a NaN in any element type.
inline constexpr auto greater_of = [](auto a, auto b) { return b > a || b != b ? b : a; };
inline constexpr auto lesser_of = [](auto a, auto b) { return b < a || b != b ? b : a; };
// NOLINTEND(misc-redundant-expression)

}  // namespace assay::engine
