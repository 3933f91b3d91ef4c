#pragma once

#include "assay/fuzz/findings/finding.hpp"
#include "assay/fuzz/search/backend_set.hpp"
#include "assay/fuzz/search/tally.hpp"

namespace assay::fuzz {

/// A saved case to run again.
struct Replay {
  std::string program;
  std::size_t side = 0;
  int times = 1;
  /// Of a flaky case. It is then run until it fails, or until it has passed often enough.
  std::optional<Rate> rate;
};

/// Runs a stored finding's case often enough to tell whether it is fixed.
Replay replay_of(const Finding& finding, std::size_t side);

struct Replayed {
  /// Of its first run.
  Tally tally;
  /// The failure as it stands, if any run failed. It is flaky if another passed.
  std::optional<Finding> finding;
  /// The time ran out before a flaky case had passed often enough.
  bool is_open = false;

  Status status() const;
};

/// The finding keeps its id and its origin, and shows what its case gives now.
Finding after_replay(const Finding& known, const Replayed& replayed);

/// Throws NotationError.
Replayed replay(const BackendSet& backend_set, const Replay& request, std::uint64_t seed);

}  // namespace assay::fuzz
