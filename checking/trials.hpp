// The loop of a check: draw a trial, judge it, and shrink and record what fails.
#pragma once

#include <atomic>

#include "assay/checking/coverage.hpp"
#include "assay/checking/drawing.hpp"
#include "assay/checking/failures.hpp"
#include "assay/fuzz/findings/replay.hpp"
#include "assay/fuzz/search/campaign.hpp"

namespace assay::checking {

/// Without `cases` and `time`, a check has up to this many trials, and fewer if they are large.
inline constexpr std::int64_t usual_trials = 128;

struct TrialPlan {
  std::optional<std::int64_t> cases;
  std::optional<fuzz::Seconds> time;
  bool stops_at_first = false;
  /// For the arrays of the findings' scripts.
  std::string folder;
};

class Trials {
 public:
  /// It ends early once `interrupted` is true.
  Trials(Problem& problem, TrialPlan plan, fuzz::Watcher watcher,
         const std::atomic<bool>& interrupted);

  /// Whether a saved trial is this check's, and has sizes that it allows.
  bool owns(const std::string& text) const;
  /// Judges a saved trial, which counts in nothing here.
  fuzz::Replayed replay(const fuzz::Replay& request);
  /// Takes a finding into the outcome.
  void adopt(fuzz::Finding finding);
  /// From the trial with this number on. `checkpoint` gets the next one's number every few seconds,
  /// and so does the caller in the end.
  std::int64_t search(std::int64_t first, const std::function<void(std::int64_t)>& checkpoint = {});

  const fuzz::Outcome& outcome() const { return outcome_; }
  const fuzz::Origin& origin() const { return origin_; }
  const Coverage& coverage() const { return coverage_; }

 private:
  fuzz::Record& record() { return outcome_.records.front(); }
  void count(fuzz::Tally& tally, const Trial& trial, const Judgement& judgement) const;
  bool is_done(std::int64_t trials, double work) const;
  Trial next_trial(std::int64_t number);
  /// With those that stand in for it. Returns the work that counts.
  double run_place(std::int64_t number, double work_so_far);
  Judgement run(const Trial& trial, Depth depth, bool is_stand_in);
  std::optional<Trial> stand_in_for(const Trial& trial, const Judgement& judgement);
  void enter(FailedTrial raw, const Blame& blame);
  std::optional<Term> cure_of(const FailedTrial& failed);
  void try_the_suggestion();
  void try_the_largest_offsets();

  Problem& problem_;
  TrialPlan plan_;
  fuzz::Watcher watcher_;
  const std::atomic<bool>& interrupted_;
  Drawing drawing_;
  Judge judge_;
  Coverage coverage_;
  fuzz::Origin origin_;
  fuzz::Outcome outcome_;
  /// The trials that made the kernel compile.
  std::vector<Trial> compiled_;
  std::int64_t unconfirmed_ = 0;
  /// All cures so far, and those that trials are drawn under.
  Terms suggested_, assumed_;
  bool is_trying_the_suggestion_ = false, has_watched_launches_ = false;
};

}  // namespace assay::checking
