#pragma once

// The probes of one leaf: each element if the budget allows, and else blocks and bisection.

#include "assay/gradcheck/patterns.hpp"
#include "assay/gradcheck/prober.hpp"

namespace assay::gradcheck {

/// About what one probe costs.
inline constexpr std::int64_t evaluations_per_probe = 30;

struct Suspect {
  std::size_t component;
  /// How far the given derivative is from the measured one.
  double gap;
};

struct Survey {
  std::size_t leaf;
  /// The worst first.
  std::vector<Suspect> suspects;
  /// The largest error in one element that could have been missed, as a share of that element's
  /// derivative or of `typical`, whichever is larger. The suspects are not counted.
  double sensitivity = 0;
  /// The size of the leaf's derivatives.
  double typical = 0;
  /// Elements at a jump or a pole, where there is no derivative to check.
  std::size_t singular = 0;
  /// The derivative along the gradient's own signs, if that misfits where no element does.
  std::optional<Comparison> drift;
  /// Under the first cotangent. `expected` is empty unless every element was measured.
  Table table;
  ErrorMap map;
};

/// `yardstick` stands in for the size of a gradient that is zero.
Survey survey_leaf(Problem& problem, const Claims& claims, Prober& prober, std::size_t leaf,
                   std::int64_t budget, std::int64_t most, double yardstick);

}  // namespace assay::gradcheck
