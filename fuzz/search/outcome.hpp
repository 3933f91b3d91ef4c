#pragma once

#include <map>
#include <optional>

#include <set>
#include "assay/fuzz/findings/finding.hpp"
#include "assay/fuzz/search/plan.hpp"
#include "assay/fuzz/search/tally.hpp"

namespace assay::fuzz {

/// What is known of one back end.
struct Record {
  oracles::Declaration declaration;
  Tally tally;
  /// In the order of their ids.
  std::vector<Finding> findings;
  /// The operators that cases were to be drawn for.
  std::set<std::string> scope;

  /// Of the pairs that the scope's operators make: how many were decided, and how many there are.
  std::pair<std::int64_t, std::int64_t> pair_share() const;
};

/// What one case cost its worker, in CPU time. A back end in another process is not counted.
struct CaseCost {
  /// Its operators, or its law.
  std::string what;
  std::int64_t block = 0;
  /// Drawing, running, judging and shrinking it, and the last of those alone.
  Seconds whole{}, shrinking{};
};

/// What some cases gave. Outcomes add up to the same in any order.
struct Outcome {
  /// The subject, then the oracle if it was judged.
  std::vector<Record> records;
  /// Cases for which the scope left nothing to draw.
  std::int64_t not_generated = 0;
  /// What ended workers, and how often. Their cases were run again, each under a guard.
  std::map<std::string, std::int64_t> worker_deaths;
  /// Blocks that were left unfinished, because they ended a worker even then.
  std::int64_t lost_blocks = 0;
  Seconds elapsed{};
  /// The part of the workers' time that went into shrinking.
  Seconds shrinking{};
  CaseCost slowest;
  /// The ids of the failures that are being shrunk at this moment. They are not stored.
  std::vector<std::string> being_shrunk;

  /// The findings aside, which `absorb` joins.
  void add_counts(const Outcome& other);
};

/// How far a shard has come.
struct Progress {
  /// How many of its blocks were begun.
  std::int64_t begun = 0;
  /// The cases that are counted already, for each of those that is not finished.
  std::map<std::int64_t, std::int64_t> unfinished;
  bool complete = false;
};

}  // namespace assay::fuzz
