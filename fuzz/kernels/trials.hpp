#pragma once

#include <atomic>

#include "assay/fuzz/kernels/failures.hpp"
#include "assay/fuzz/search/campaign.hpp"

namespace assay::fuzz {

/// Without `cases` and `time`, a check has up to this many trials, and fewer if they are large.
inline constexpr std::int64_t usual_trials = 128;

struct TrialPlan {
  std::uint64_t seed = 0;
  std::optional<std::int64_t> cases;
  std::optional<Seconds> time;
  bool stops_at_first = false;
  /// For the arrays of the findings' scripts.
  std::string folder;
};

/// The trials of one kernel.
class Trials {
 public:
  /// It ends early once `interrupted` is true.
  Trials(Kernel& kernel, TrialPlan plan, Watcher watcher, const std::atomic<bool>& interrupted);

  /// Judges a saved trial, which counts in nothing here.
  Replayed replay(const Replay& request);
  /// Takes a finding into the outcome.
  void adopt(Finding finding);
  /// From the trial with this number on. `checkpoint` gets the next one's number every few seconds,
  /// and so does the caller in the end.
  std::int64_t search(std::int64_t first, const std::function<void(std::int64_t)>& checkpoint = {});

  const Outcome& outcome() const { return outcome_; }
  const Origin& origin() const { return origin_; }
  /// The smallest relative error that would have shown, in the result where that is largest.
  std::optional<double> sensitivity() const;
  /// Why the trials are no pass, though none failed. It is empty if they are one.
  std::string shortfall() const;

 private:
  Record& record() { return outcome_.records.front(); }
  bool is_done(std::int64_t trials, double work) const;
  double required_sensitivity() const;
  TrialResult run(const std::string& text, bool measures);
  void enter(const FailedTrial& raw, const TrialTraits& traits);

  Kernel& kernel_;
  TrialPlan plan_;
  Watcher watcher_;
  const std::atomic<bool>& interrupted_;
  Origin origin_;
  Outcome outcome_;
  std::map<std::string, double> sensitivities_;
  int measured_ = 0;
  std::string final_reason_;
};

}  // namespace assay::fuzz
