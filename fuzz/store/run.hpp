#pragma once

#include "assay/fuzz/search/outcome.hpp"

namespace assay::fuzz {

/// The work on one stream of cases, however often it was stopped and resumed.
struct Run {
  Origin origin;
  std::string options;
  /// Such as "0/4".
  std::string shard;
  /// For each record, the flags that select its back end in a replay.
  std::vector<std::vector<std::string>> backend_flags;
  /// Its counts. The findings are kept apart, since runs share them.
  Outcome outcome;
  Progress progress;
  /// When it last went on, in seconds since 1970.
  double updated = 0;

  /// Two runs with one key run the same cases on the same code.
  std::string key() const {
    return origin.backend + " " + origin.backend_version + "; assay " + origin.assay_version +
           "; seed " + std::to_string(origin.seed) + "; shard " + shard + "; " + options;
  }
};

}  // namespace assay::fuzz
