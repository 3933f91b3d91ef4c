#include "assay/fuzz/search/campaign.hpp"

#include <fmt/format.h>

namespace assay::fuzz {
namespace {

/// A finding is written at once, and the counts this often. A kill costs those cases a second run.
constexpr Seconds saving_period{2};

void search(Crew& crew, Outcome& outcome, Progress& progress, const Watcher& watcher) {
  crew.search(progress, [&](Outcome part) {
    outcome.add_counts(part);
    for (std::size_t side = 0; side < part.records.size(); ++side) {
      for (Finding& seen : part.records[side].findings) {
        if (const Finding* news = absorb(outcome.records[side].findings, std::move(seen)))
          watcher.found(side, *news);
      }
    }
    outcome.being_shrunk = std::move(part.being_shrunk);
    if (part.records.empty()) watcher.progressed(outcome);
  });
}

void replay_known(Crew& crew, std::size_t side, std::vector<Finding>& findings,
                  const Watcher& watcher) {
  std::vector<Replay> requests;
  requests.reserve(findings.size());
  for (const Finding& known : findings) requests.push_back(replay_of(known, side));
  const std::vector<std::optional<Replayed>> results = crew.replay(requests);
  for (std::size_t i = 0; i < findings.size(); ++i) {
    if (!results[i] && crew.is_interrupted()) continue;
    findings[i] = after_replay(findings[i], results[i].value_or(Replayed{}));
    watcher.found(side, findings[i]);
  }
}

Run run_to_resume(const Crew& crew, const Store& store) {
  const Plan& plan = crew.plan();
  Run fresh{.origin = Origin::now(plan.seed, crew.greeting().declarations.front()),
            .options = plan.options_text(),
            .shard = fmt::format("{}/{}", plan.shard.index, plan.shard.count),
            .outcome = crew.empty_outcome()};
  if (fresh.outcome.records.size() > 1)
    fresh.options += ", oracle " + fresh.outcome.records[1].declaration.name;
  const std::optional<Run> stored = store.run_with(fresh.key());
  return stored && !stored->progress.complete ? *stored : fresh;
}

}  // namespace

Outcome run_campaign(Crew& crew, const Watcher& watcher) {
  Outcome outcome = crew.empty_outcome();
  Progress progress;
  search(crew, outcome, progress, watcher);
  return outcome;
}

Outcome run_campaign(const Plan& plan, const OpenBackendSet& open_backend_set) {
  Crew crew(plan, open_backend_set);
  return run_campaign(crew);
}

Outcome resume_campaign(Crew& crew, Store& store,
                        const std::vector<std::vector<std::string>>& backend_flags,
                        const Watcher& watcher) {
  Run run = run_to_resume(crew, store);
  run.backend_flags = backend_flags;
  const Outcome before = run.outcome;
  Outcome outcome = crew.empty_outcome();
  Seconds saved_at{};
  const auto save_run = [&] {
    run.outcome = before;
    run.outcome.add_counts(outcome);
    run.updated = seconds_since_1970();
    store.save(run);
    saved_at = outcome.elapsed;
  };
  const Watcher recording{.found =
                              [&](std::size_t side, const Finding& finding) {
                                store.save(side, finding);
                                watcher.found(side, finding);
                              },
                          .progressed =
                              [&](const Outcome&) {
                                if (outcome.elapsed - saved_at >= saving_period) save_run();
                                watcher.progressed(outcome);
                              }};
  save_run();
  for (std::size_t side = 0; side < outcome.records.size(); ++side) {
    outcome.records[side].findings = store.findings(side);
    replay_known(crew, side, outcome.records[side].findings, recording);
  }
  search(crew, outcome, run.progress, recording);
  save_run();
  if (crew.plan().cases) outcome.add_counts(before);
  return outcome;
}

}  // namespace assay::fuzz
