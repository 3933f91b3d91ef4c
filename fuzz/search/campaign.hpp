#pragma once

#include "assay/fuzz/search/crew.hpp"
#include "assay/fuzz/store/store.hpp"

namespace assay::fuzz {

struct Watcher {
  /// A finding of `records[side]` is new, or has a new case or status. The store has it already.
  std::function<void(std::size_t side, const Finding&)> found = [](auto&&...) {};
  std::function<void(const Outcome&)> progressed = [](const Outcome&) {};
};

/// Runs the crew's plan. The outcome is the same for any number of jobs.
Outcome run_campaign(Crew& crew, const Watcher& watcher = {});
Outcome run_campaign(const Plan& plan, const OpenBackendSet& open_backend_set);

/// Replays the store's findings, then runs the plan from where the store says it stopped. A plan
/// with a number of cases that are all done starts over, since the code may have changed.
/// The outcome has all findings, and counts a number of cases whole, or else only the new cases.
Outcome resume_campaign(Crew& crew, Store& store,
                        const std::vector<std::vector<std::string>>& backend_flags,
                        const Watcher& watcher = {});

}  // namespace assay::fuzz
