#include "assay/checking/tunings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace assay::checking {
namespace {

/// A trial with the maker's values and layouts has them all, and another has a few in turn.
constexpr int configurations_of_a_hard_trial = 3;

/// Shrinking keeps the seed, and other draws of a trial keep its last three digits.
Tuning first_tuning(const Trial& trial) {
  const int digits = static_cast<int>(trial.seed % 1000);
  return {digits, digits / 250};
}

/// A hazard keeps its own name, since it may be there in any configuration at other sizes.
void blame(Judgement& judgement, const std::string& cause, const Names& hints) {
  Failure& failure = *judgement.failure;
  failure.hints.insert(failure.hints.end(), hints.begin(), hints.end());
  if (failure.is_hazard() && !failure.tuning.is_timed) return;
  failure.is_of_tuning = true;
  judgement.reason = failure.reason = fmt::format("configuration: {}: {}", cause, failure.reason);
}

std::string taken_in(const Judgement& judgement) {
  return fmt::format("{}", fmt::join(judgement.launches.taken, "; "));
}

}  // namespace

Judgement across_tunings(const Trial& trial, Depth depth,
                         const std::function<Judgement(const Tuning&, Depth)>& judge) {
  int compilations = 0;
  const auto under = [&](const Tuning& tuning, Depth own) {
    Judgement judgement = judge(tuning, own);
    judgement.compilations = compilations += judgement.compilations;
    if (judgement.failure) judgement.failure->tuning = tuning;
    return judgement;
  };
  const Tuning first = first_tuning(trial);
  Judgement worst = under(first, depth);
  const int all = worst.launches.configurations;
  if (all == 0) return worst;
  const bool is_plain = trial.is_as_made() && trial.layouts.empty();
  const Depth further = std::min(depth, Depth::full);
  std::optional<std::string> passed;
  if (worst.verdict == Verdict::ok) passed = taken_in(worst);
  for (int turn = 1; turn < all; ++turn) {
    if (worst.failure ? passed || depth == Depth::quick || worst.failure->is_fatal()
                      : !is_plain && turn >= configurations_of_a_hard_trial)
      break;
    Judgement next =
        under({first.number + turn, first.lead}, worst.failure ? Depth::quick : further);
    if (next.verdict == Verdict::ok)
      passed = taken_in(next);
    else if (!worst.failure && (next.failure || worst.verdict == Verdict::ok))
      worst = std::move(next);
  }
  if (worst.failure && passed) {
    blame(worst, "one that triton.autotune may choose is wrong",
          {"it fails in " + taken_in(worst), "it passes in " + *passed});
  } else if (worst.verdict == Verdict::ok && !trial.is_hollow &&
             (is_plain || first.number % 4 == 0)) {
    if (Judgement timed = under({first.number, first.lead, true}, further); timed.failure) {
      Names hints = timed.launches.spoiled;
      hints.emplace_back("name what it accumulates into in `reset_to_zero` or `restore_value`");
      blame(timed, "the call that tunes is wrong, and later ones are right", hints);
      return timed;
    }
  }
  worst.compilations = compilations;
  return worst;
}

}  // namespace assay::checking
