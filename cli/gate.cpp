#include <algorithm>

#include <utility>
#include "assay/cli/backends.hpp"
#include "assay/cli/campaigns.hpp"
#include "assay/cli/case_files.hpp"
#include "assay/cli/output.hpp"
#include "assay/cli/scripts.hpp"
#include "assay/cli/sightings.hpp"
#include "assay/cli/stages.hpp"

namespace assay::cli {
namespace {

namespace fs = std::filesystem;

/// About a minute on two cores, unless it compiles. It goes by the back end's name, and never by
/// the clock.
std::int64_t usual_depth(const BackendOptions& options) {
  if (options.compile && options.backend == "mlx") return 2;
  if (options.compile || options.backend == "jax" || options.backend == "mlx" ||
      options.backend == "pytorch")
    return 32;
  return options.backend == "engine" ? fuzz::engine_gate_depth : fuzz::block_size;
}

fuzz::Record replay_corpus(fuzz::Crew& crew, const std::vector<std::string>& files) {
  std::vector<fuzz::Replay> requests;
  requests.reserve(files.size());
  const Conventions& conventions = crew.greeting().declarations.front().conventions;
  for (const std::string& file : files)
    requests.push_back({text_of(load_case(file, crew.plan().seed, conventions))});
  std::vector<std::optional<fuzz::Replayed>> results = crew.replay(requests);
  fuzz::Record record;
  for (std::size_t i = 0; i < files.size() && !crew.is_interrupted(); ++i) {
    if (!results[i]) throw UsageError(files[i] + ": judging this case ended a worker");
    record.tally += results[i]->tally;
    if (!results[i]->finding) continue;
    results[i]->finding->case_file = files[i];
    ++record.tally.hits[results[i]->finding->id];
    record.findings.push_back(std::move(*results[i]->finding));
  }
  return record;
}

/// Such a case is not shrunk, since that would lead it into the accepted defect.
void save_newly_failing(const fs::path& out, fuzz::Review& review) {
  for (const fuzz::HigherCount& each : review.higher) {
    const auto phrase = std::ranges::find(review.worse, each.phrase);
    if (phrase == review.worse.end() || each.program.empty()) continue;
    const fs::path file = out / (each.op + "-fails-more-often.case");
    save_text(file, each.program);
    *phrase += ", as in " + file.string();
  }
}

}  // namespace

int gate_command(const CommonOptions& common, const FuzzOptions& options, const GateOptions& gate) {
  fuzz::Plan plan = plan_of(common, options);
  plan.depth = gate.depth.value_or(usual_depth(common.backends));
  const fuzz::Baseline baseline = load_baseline(common);
  const std::vector<std::string> files = case_files_in(gate.corpus);
  const fs::path out = options.out.value_or(default_out);

  reports::Summary summary = empty_summary(common);
  fuzz::Crew crew = start_crew(plan, [&] {
    fuzz::BackendSet backend_set = open_backend_set(common.backends);
    backend_set.judges_oracle = false;
    return backend_set;
  });
  const fuzz::Acceptance acceptance(baseline, crew.replay(fuzz::Acceptance::replays_for(baseline)));
  fuzz::Record corpus = replay_corpus(crew, files);
  summary.outcome = fuzz::run_campaign(crew, announcing_watcher(out, acceptance));
  summary.interrupted = crew.is_interrupted();
  summary.must_be_whole = true;

  fuzz::Record& subject = summary.outcome.records.front();
  if (!summary.interrupted)
    summary.lost_coverage = fuzz::lost_coverage(subject, plan, baseline.coverage, baseline.counts);
  const GateRecord recorded{fuzz::coverage_of(subject, plan, baseline.coverage),
                            fuzz::operator_counts(subject.tally, baseline.counts)};
  for (fuzz::Finding& finding : corpus.findings) fuzz::absorb(subject.findings, std::move(finding));
  // The corpus counts in the totals, and is no part of an operator's cases.
  subject.tally.verdicts += std::exchange(corpus.tally.verdicts, {});
  hold_to_baseline(common, acceptance, summary, recorded);
  save_newly_failing(out, summary.review);
  subject.tally += corpus.tally;
  place_findings(out, summary.outcome, true);
  name_stages(common.backends, out, summary);
  run_scripts(common.backends, out, summary);
  return conclude(common, summary);
}

}  // namespace assay::cli
