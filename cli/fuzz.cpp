#include "assay/cli/backends.hpp"
#include "assay/cli/campaigns.hpp"
#include "assay/cli/output.hpp"
#include "assay/cli/scripts.hpp"
#include "assay/cli/shards.hpp"
#include "assay/cli/sightings.hpp"
#include "assay/cli/stages.hpp"

namespace assay::cli {

namespace {

int exhaust(const CommonOptions& common, const FuzzOptions& options) {
  const auto start = std::chrono::steady_clock::now();
  const fuzz::Plan plan = plan_of(common, options);
  fuzz::BackendSet backend_set = open_backend_set(common.backends);
  backend_set.judges_oracle = false;
  backend_set.protect(oracles::rehearsing_guard(limits_of(common.backends)));
  reports::Summary summary = empty_summary(common);
  fuzz::Record& record =
      summary.outcome.records.emplace_back(fuzz::Record{backend_set.subject->declaration()});
  summary.worst_errors = fuzz::try_every_value(backend_set, plan.scope, common.seed, record);
  place_findings(options.out.value_or(default_out), summary.outcome, true);
  summary.outcome.elapsed = std::chrono::steady_clock::now() - start;
  return conclude(common, summary);
}

}  // namespace

int fuzz_command(const CommonOptions& common, const FuzzOptions& options) {
  if (options.is_exhaustive && !common.baseline.empty())
    throw UsageError("--exhaustive takes no --baseline");
  if (options.is_exhaustive) return exhaust(common, options);
  fuzz::Plan plan = plan_of(common, options);
  plan.cases = options.cases;
  if (options.time || !options.cases) plan.time = fuzz::Seconds(options.time.value_or(60));
  if (options.shard) plan.shard = shard_named(*options.shard);
  const fuzz::Baseline baseline = load_baseline(common);
  const std::filesystem::path out = options.out.value_or(default_out);
  // A folder that cannot be made should fail now, and not at the first finding.
  std::filesystem::create_directories(out);
  std::optional<fuzz::Store> store;
  if (options.out) store.emplace(out, fuzz::Store::Access::write);

  if (!options.shard) plan.shard = implied_shard(store ? store->runs() : std::vector<fuzz::Run>{});
  reports::Summary summary = empty_summary(common);
  fuzz::Crew crew = start_crew(plan, [&] { return open_backend_set(common.backends); });
  const fuzz::Acceptance acceptance(baseline, crew.replay(fuzz::Acceptance::replays_for(baseline)));
  summary.outcome = store ? fuzz::resume_campaign(crew, *store, summary.backend_flags,
                                                  announcing_watcher(out, acceptance))
                          : fuzz::run_campaign(crew, announcing_watcher(out, acceptance));
  summary.interrupted = crew.is_interrupted();
  hold_to_baseline(common, acceptance, summary);
  place_findings(out, summary.outcome, true);
  name_stages(common.backends, out, summary);
  run_scripts(common.backends, out, summary);
  if (store) keep_script_results(*store, summary.outcome.records.front());
  return conclude(common, summary);
}

}  // namespace assay::cli
