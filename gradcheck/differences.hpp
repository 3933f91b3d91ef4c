#pragma once

// Derivatives along a line, as intervals. docs/gradcheck.md gives the method.

#include "assay/gradcheck/noise.hpp"

namespace assay::gradcheck {

/// Any derivative within `uncertainty + freedom` of `value` is right.
struct Slope {
  double value = 0;
  /// From truncation and rounding. It is infinite where the differences do not settle.
  double uncertainty = 0;
  /// From a kink, where the two sides differ.
  double freedom = 0;
};

struct Slopes {
  /// One for each output component.
  std::vector<Slope> of;
  /// Whether each component changed at any step.
  std::vector<bool> changed;
  /// The smallest step at which any did, or 0.
  double first_change = 0;
};

struct Ladder {
  double smallest;
  double largest;
  /// A side stops once it is known to this share.
  double precision;
};

Slopes slopes_along(Problem& problem, const Direction& direction, const Noise& noise,
                    const Ladder& ladder);

}  // namespace assay::gradcheck
