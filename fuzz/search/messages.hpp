#pragma once

// What a supervisor and its workers say to each other.

#include "assay/fuzz/findings/replay.hpp"
#include "assay/fuzz/search/search.hpp"

namespace assay::fuzz {

/// A replay if it has one, and else a block.
struct Task {
  std::optional<Replay> replay;
  std::int64_t block = 0;
  std::int64_t counted = 0;
  std::optional<Seconds> left;
};

/// A worker's first message.
struct Greeting {
  /// Of the back ends that are judged.
  std::vector<oracles::Declaration> declarations;
  std::int64_t block_count = 0;
};

/// One member is set.
struct Message {
  std::optional<Greeting> greeting;
  std::optional<Batch> batch;
  std::optional<Replayed> replayed;
  /// The id of the failure that it now shrinks. An empty one ends that.
  std::optional<std::string> shrinking;
  /// The worker is gone, for this cause.
  std::optional<std::string> death;
};

}  // namespace assay::fuzz
