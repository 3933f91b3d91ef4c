#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <optional>

#include "assay/fuzz/bench.hpp"
#include "assay/properties/generate/scope.hpp"

namespace assay::fuzz {

using Seconds = std::chrono::duration<double>;

struct Plan {
  properties::Scope scope;
  std::uint64_t seed = 0;
  /// The campaign ends at whichever limit comes first.
  std::optional<std::int64_t> cases;
  std::optional<Seconds> time;
  int jobs = 1;
  /// About a sixth of the cases go to those of these laws that concern the subject.
  std::vector<const properties::Law*> laws;
  /// Every case goes to a law, whether or not it concerns the subject.
  bool only_laws = false;
};

struct Outcome {
  /// The subject, then the oracle if it was judged.
  std::vector<Record> records;
  /// Cases for which the scope left nothing to draw.
  std::int64_t not_generated = 0;
  Seconds elapsed{};
};

/// Called from one worker at a time.
struct Watcher {
  /// A finding of `records[side]` is new or became simpler.
  std::function<void(std::size_t side, const oracles::Declaration&, Finding&)> found =
      [](auto&&...) {};
  /// After each block. The findings are counted apart, and not yet in the records.
  std::function<void(const Outcome&, std::size_t findings)> progressed = [](const Outcome&,
                                                                            std::size_t) {};
  /// Ends the campaign early when it becomes true.
  const std::atomic<bool>* interrupted = nullptr;
};

/// Case n depends on the seed, n and the scope alone, and failures are shrunk in the order of their
/// cases. So the outcome is the same for any number of jobs. Each job opens a bench of its own.
Outcome run_campaign(const Plan& plan, const std::function<Bench()>& open_bench,
                     const Watcher& watcher = {});

}  // namespace assay::fuzz
