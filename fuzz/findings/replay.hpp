#pragma once

#include "assay/fuzz/findings/finding.hpp"
#include "assay/fuzz/search/lineup.hpp"
#include "assay/fuzz/search/tally.hpp"

namespace assay::fuzz {

/// A saved case to run again.
struct Replay {
  std::string program;
  std::size_t side = 0;
  int times = 1;
  bool shrinks = false;
};

struct Replayed {
  /// Of its first run.
  Tally tally;
  /// The failure as it stands, if any run failed. It is flaky if another passed.
  std::optional<Finding> finding;
  /// What a campaign of this release would call that failure, if shrinking was asked for.
  std::string shrunk_id;

  Status status() const;
};

/// Throws NotationError.
Replayed replay(const Lineup& lineup, const Replay& request, std::uint64_t seed);

}  // namespace assay::fuzz
