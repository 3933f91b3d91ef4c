#pragma once

#include <functional>

#include "assay/fuzz/findings/replay.hpp"
#include "assay/fuzz/search/outcome.hpp"

namespace assay::reports {

/// Gives the status of each case on the later campaign's back end, or throws why it cannot.
using Replayer = std::function<std::vector<fuzz::Status>(const std::vector<fuzz::Replay>&)>;

/// How a campaign differs from an earlier one.
struct Changes {
  std::string earlier;
  /// The ids of the findings that are new, and of those that only the earlier campaign has.
  std::vector<std::string> appeared, gone;
  /// Those that are gone: all their cases pass a replay, or else they were only not met.
  std::vector<std::string> fixed, not_met;
  /// Those that were not met, and whose replay failed.
  std::vector<std::string> failing;
  /// Why there was no replay, where one was needed.
  std::optional<std::string> obstacle;
  /// A phrase for each finding whose verdict changed.
  std::vector<std::string> altered;
  /// Operators and laws.
  std::vector<std::string> newly_judged, no_longer_judged;

  static Changes between(const fuzz::Record& before, const fuzz::Record& after,
                         const Replayer& replay);
};

}  // namespace assay::reports
