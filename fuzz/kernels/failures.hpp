// From a failing trial of a kernel to a finding.
#pragma once

#include "assay/fuzz/findings/replay.hpp"
#include "assay/fuzz/kernels/kernel.hpp"

namespace assay::fuzz {

/// A check's default number of trials stops at this much work, in the unit of TrialResult.
inline constexpr double kernel_work = 2e8;

struct FailedTrial {
  std::string text;
  TrialResult result;
  KernelFault fault;
  /// False if shrinking stopped before every simpler trial had passed.
  bool is_simplest = true;
};

/// The simplest trial found that fails as gravely, and that a full hearing confirms.
FailedTrial minimise(Kernel& kernel, FailedTrial failure);

/// It names the kind of fault, the result, and what the trial has.
std::set<std::string> features_of(const KernelFault& fault, const TrialTraits& traits);

/// The failure must be the kernel's latest. Its script's arrays go to `folder`.
Finding describe(Kernel& kernel, const FailedTrial& failure, const Origin& origin,
                 const std::string& folder);

/// As `describe`, once the failure has come again in a fresh process. If it does not, it gets the
/// earlier call that it needs, or else the finding is flaky.
Finding confirmed(Kernel& kernel, const FailedTrial& failure, const Origin& origin,
                  const std::string& folder);

}  // namespace assay::fuzz
