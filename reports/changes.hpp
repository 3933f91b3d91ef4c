#pragma once

#include "assay/fuzz/search/outcome.hpp"

namespace assay::reports {

/// How a campaign differs from an earlier one.
struct Changes {
  std::string earlier;
  /// The ids of open findings, as reports list them.
  std::vector<std::string> appeared, gone;
  /// Those that are gone: a replay passed, or else the later campaign only did not meet them.
  std::vector<std::string> fixed, not_met;
  /// A phrase for each finding whose verdict changed.
  std::vector<std::string> altered;
  /// Operators and laws.
  std::vector<std::string> newly_judged, no_longer_judged;

  static Changes between(const fuzz::Record& before, const fuzz::Record& after);
};

}  // namespace assay::reports
