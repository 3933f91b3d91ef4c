// From a failing trial of a kernel to a finding.
#pragma once

#include "assay/checking/judge.hpp"

namespace assay::checking {

/// A check's default number of trials stops at this much work, in the unit of Judgement.
inline constexpr double work_of_a_check = 2e8;

struct FailedTrial {
  Trial trial;
  Failure failure;
  /// False if shrinking stopped before every simpler trial had passed.
  bool is_simplest = true;
  /// How often it failed when it was run again, if not always.
  std::optional<fuzz::Rate> rate;
  /// What the user could declare, so that it does not fail.
  std::optional<Term> cure;
};

/// The simplest trial found that fails as gravely, and that a full judgement confirms.
FailedTrial minimise(const Problem& problem, Judge& judge, const FailedTrial& failed);

/// The failure as it comes again, in a fresh process if there can be one. If it does not, it gets
/// the first call that had its shapes, which may have filled a cache, or else it is flaky.
FailedTrial confirmed(const Problem& problem, Judge& judge, FailedTrial failed);

/// It names the kind of failure, the result, and what the trial has.
std::set<std::string> features_of(const Problem& problem, const FailedTrial& failed);
std::string id_of(const Problem& problem, const FailedTrial& failed);

/// Its script's arrays go to `folder`.
fuzz::Finding describe(const Problem& problem, Judge& judge, const FailedTrial& failed,
                       const fuzz::Origin& origin, const std::string& folder);

}  // namespace assay::checking
