#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "assay/checking/python_process.hpp"
#include "assay/checking/trials.hpp"
#include "assay/cli/backends.hpp"
#include "assay/cli/campaigns.hpp"
#include "assay/cli/case_files.hpp"
#include "assay/cli/output.hpp"
#include "assay/cli/problems.hpp"
#include "assay/reports/check.hpp"

namespace assay::cli {
namespace {

/// A saved trial, without the comments that open its file.
std::string saved_trial(const std::filesystem::path& file) {
  const std::string text = read_case_text(file);
  const checking::SavedTrial saved =
      text.starts_with("kernel:") || text.find("\nkernel:") != std::string::npos
          ? checking::SavedTrial::parse(text)
          : checking::SavedTrial{};
  if (saved.kernel.empty()) throw UsageError(file.string() + " is no trial of `assay check`");
  return saved.text();
}

std::set<std::filesystem::path> trials_in(const std::filesystem::path& folder) {
  std::set<std::filesystem::path> files;
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(folder, absent)) {
    if (is_case_file(entry.path())) files.insert(entry.path());
  }
  return files;
}

/// Where a new finding with its id would be written over it.
void move_aside(std::filesystem::path file, const std::string& text) {
  const std::string mark = fmt::format("-{}", checking::random_for(0, text).below(1'000'000));
  if (file.stem().string().ends_with(mark)) return;
  for (const char* extension : {".py", ".case"}) {
    std::error_code absent;
    std::filesystem::rename(file.replace_extension(extension),
                            file.parent_path() / (file.stem().string() + mark + extension), absent);
  }
}

/// Without a campaign, a check's own folder holds the failures of earlier runs until they pass.
/// Those in the folder of its name may be a namesake's, so they are never removed.
void recall_saved(checking::Trials& trials, const std::filesystem::path& folder, bool is_own) {
  std::vector<fuzz::Finding> failing;
  for (std::filesystem::path file : trials_in(folder)) {
    const std::string text = saved_trial(file);
    const fuzz::Replayed replayed = trials.owns(text) ? trials.replay({text}) : fuzz::Replayed{};
    if (replayed.finding) failing.push_back(fuzz::after_replay(*replayed.finding, replayed));
    if (!is_own || (replayed.finding && replayed.finding->id == file.stem())) continue;
    if (replayed.status() != fuzz::Status::fixed) {
      move_aside(file, text);
      continue;
    }
    std::filesystem::remove(file);
    std::filesystem::remove(file.replace_extension(".py"));
  }
  if (is_own && trials_in(folder).empty()) std::filesystem::remove_all(folder);
  for (fuzz::Finding& finding : failing) trials.adopt(std::move(finding));
}

/// With a time limit alone, a campaign goes on where it stopped.
void run_stored(checking::Trials& trials, fuzz::Store& store, fuzz::Run& run, bool goes_on) {
  if (const auto stored = store.run_with(run.key()); stored && goes_on) run = *stored;
  const fuzz::Outcome before = run.outcome;
  for (const fuzz::Finding& known : store.findings(0)) {
    if (trials.owns(known.program))
      trials.adopt(
          fuzz::after_replay(known, trials.replay({.program = known.program, .rate = known.rate})));
  }
  const auto save = [&](std::int64_t next) {
    run.outcome = before;
    run.outcome.add_counts(trials.outcome());
    run.progress.begun = next;
    run.updated = fuzz::seconds_since_1970();
    store.save(run);
  };
  save(trials.search(run.progress.begun, save));
}

std::vector<std::string> replay_flags_of(const CommonOptions& common, const CheckOptions& options) {
  std::vector<std::string> flags = check_flags(common, options);
  flags.push_back("--python=" + reports::from_anywhere(common.backends.python));
  if (common.backends.timeout)
    flags.push_back(fmt::format("--timeout={}", *common.backends.timeout));
  return flags;
}

/// Nobody is left to read the report, so this goes where the caller's own errors would have gone.
void say_last_words(const reports::Summary& summary) {
  const char *file = std::getenv("ASSAY_LAST_WORDS"), *test = std::getenv("PYTEST_CURRENT_TEST");
  for (const fuzz::Finding& finding : summary.outcome.records.front().findings) {
    if (file == nullptr || finding.verdict != Verdict::crash) continue;
    ::dprintf(static_cast<int>(std::strtol(file, nullptr, 10)),
              "\nassay: the kernel ended the process%s%s, in the call that is saved as %s\n%s",
              test != nullptr ? " of " : "", test != nullptr ? test : "", finding.case_file.c_str(),
              finding.program.c_str());
  }
}

}  // namespace

int check_command(CommonOptions common, const FuzzOptions& campaign, const CheckOptions& options) {
  const fuzz::Baseline baseline = load_baseline(common);
  reports::Summary summary{.program = common.program, .seed = common.seed, .strict = common.strict};
  std::optional<fuzz::Store> store;
  if (campaign.out) store.emplace(*campaign.out, fuzz::Store::Access::write);
  if (!common.backends.backend.starts_with("fd:")) {
    if ((options.target.empty() && own_command(common.backends.backend).empty()) ||
        options.reference.empty())
      throw UsageError("check needs FILE.py:KERNEL and --reference FILE.py:FUNCTION");
    summary.backend_flags = {replay_flags_of(common, options)};
  }
  // A kernel may be compiled in its first call.
  common.backends.timeout = common.backends.timeout.value_or(300);
  checking::Problem problem;
  open_problem(problem, common, options, {.largest_size = options.largest_size});
  const std::string name = std::filesystem::path(problem.facts.name).filename();
  const std::filesystem::path namesakes = options.folder.empty()
                                              ? default_out / std::filesystem::path(name)
                                              : std::filesystem::path(options.folder);
  const std::filesystem::path out = campaign.out.value_or(
      !options.replay.empty() ? std::filesystem::absolute(options.replay).parent_path()
                              : namesakes.parent_path() / (name + "-" + problem.fingerprint()));
  fuzz::Watcher watcher = watcher_for(out);
  if (!options.replay.empty()) watcher.found = [](auto&&...) {};
  if (store) {
    watcher.found = [&store, saves = watcher.found](std::size_t side,
                                                    const fuzz::Finding& finding) {
      store->save(side, finding);
      saves(side, finding);
    };
  }
  const std::atomic<bool>& interrupted = catch_interrupts();
  const auto time = campaign.time ? std::optional(fuzz::Seconds(*campaign.time)) : std::nullopt;
  checking::Trials trials(problem, {campaign.cases, time, options.stops_at_first, out}, watcher,
                          interrupted);
  std::vector<std::optional<fuzz::Replayed>> entries;
  for (const fuzz::Replay& request : fuzz::Acceptance::replays_for(baseline))
    entries.push_back(trials.owns(request.program) ? std::optional(trials.replay(request))
                                                   : std::nullopt);

  fuzz::Replayed replayed;
  if (!options.replay.empty()) {
    replayed = trials.replay({saved_trial(options.replay)});
    if (replayed.finding) replayed.finding->case_file = options.replay;
    if (replayed.finding) trials.adopt(*replayed.finding);
  } else if (store) {
    fuzz::Run run{trials.origin(), "trials of a kernel", "0/1", summary.backend_flags};
    run_stored(trials, *store, run, campaign.time && !campaign.cases);
  } else {
    recall_saved(trials, out, true);
    recall_saved(trials, namesakes, false);
    trials.search(0);
  }
  summary.outcome = trials.outcome();
  fuzz::Tally& tally = summary.outcome.records.front().tally;
  tally += replayed.tally;
  summary.interrupted = interrupted;
  summary.must_be_whole = !campaign.time;
  summary.inconclusive = trials.coverage().shortfall();
  summary.notes = trials.coverage().notes();
  summary.layers = trials.coverage().layers();
  summary.lost_coverage = fuzz::mostly_lost(baseline.counts, tally, false);
  hold_to_baseline(common, {baseline, std::move(entries)}, summary,
                   GateRecord{baseline.coverage, fuzz::operator_counts(tally, baseline.counts)});
  place_findings(out, summary.outcome, options.replay.empty());
  if (problem.python && problem.python->is_lost()) say_last_words(summary);
  return conclude(common, summary, [&](const reports::Summary& whole) {
    return (common.json ? reports::check_json : reports::check_text)(whole, trials.coverage());
  });
}

}  // namespace assay::cli
