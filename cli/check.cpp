#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "assay/cli/backends.hpp"
#include "assay/cli/campaigns.hpp"
#include "assay/cli/case_files.hpp"
#include "assay/cli/output.hpp"
#include "assay/fuzz/kernels/trials.hpp"
#include "assay/reports/kernel.hpp"

namespace assay::cli {
namespace {

/// The flags that describe the check, as both Python and a replay take them. The target is last.
std::vector<std::string> check_flags(const CommonOptions& common, const CheckOptions& options) {
  std::vector<std::string> flags;
  const auto add = [&](const char* flag, const std::string& value) {
    if (!value.empty()) flags.push_back(fmt::format("--{}={}", flag, value));
  };
  const auto anywhere = [](const std::string& name) {
    return name.empty() ? name : reports::from_anywhere("./" / std::filesystem::path(name));
  };
  for (const auto& [flag, name] : {std::pair("reference", &options.reference),
                                   {"inputs", &options.maker},
                                   {"vjp", &options.vjp},
                                   {"reference-vjp", &options.reference_vjp}})
    add(flag, anywhere(*name));
  for (const std::string& input : options.inputs) {
    const std::size_t start = input.find('=') + 1;
    add("input", std::filesystem::exists(input.substr(start))
                     ? input.substr(0, start) + anywhere(input.substr(start))
                     : input);
  }
  for (const auto& [flag, values] : {std::pair("size", &options.sizes),
                                     {"modes", &options.modes},
                                     {"wrt", &options.wrt},
                                     {"mutates", &options.mutates},
                                     {"keep", &options.keep},
                                     {"dtypes", &options.dtypes}}) {
    for (const std::string& value : *values) add(flag, value);
  }
  add("library", options.library);
  add("precision", options.precision);
  add("device", common.backends.device.value_or(""));
  add("seed", std::to_string(common.seed));
  if (common.strict) flags.emplace_back("--strict");
  flags.push_back(anywhere(options.target));
  return flags;
}

/// A saved trial, without the comments that open its file.
fuzz::Finding saved_trial(const std::filesystem::path& file) {
  const std::string text = read_case_text(file);
  const std::size_t start = text.starts_with("kernel:") ? 0 : text.find("\nkernel:") + 1;
  if (text.find("kernel:", start) != start)
    throw UsageError(file.string() + " is no trial of `assay check`");
  return {.id = file.stem(), .program = text.substr(start), .case_file = file};
}

/// Without a campaign, a folder holds the failures of earlier runs until they pass.
void recall_saved(fuzz::Trials& trials, const std::filesystem::path& folder) {
  std::set<std::filesystem::path> files;
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(folder, absent)) {
    if (entry.path().extension() == ".case") files.insert(entry.path());
  }
  for (std::filesystem::path file : files) {
    const fuzz::Finding saved = saved_trial(file);
    const fuzz::Replayed replayed = trials.replay({saved.program});
    if (replayed.finding) {
      trials.adopt(fuzz::after_replay(*replayed.finding, replayed));
      if (replayed.finding->id == saved.id) continue;
    } else if (replayed.status() != fuzz::Status::fixed) {
      continue;
    }
    std::filesystem::remove(file);
    std::filesystem::remove(file.replace_extension(".py"));
  }
}

/// With a time limit alone, a campaign goes on where it stopped.
void run_stored(fuzz::Trials& trials, fuzz::Store& store, fuzz::Run& run, bool goes_on) {
  if (const auto stored = store.run_with(run.key()); stored && goes_on) run = *stored;
  const fuzz::Outcome before = run.outcome;
  for (const fuzz::Finding& known : store.findings(0))
    trials.adopt(
        fuzz::after_replay(known, trials.replay({.program = known.program, .rate = known.rate})));
  const auto save = [&](std::int64_t next) {
    run.outcome = before;
    run.outcome.add_counts(trials.outcome());
    run.progress.begun = next;
    run.updated = fuzz::seconds_since_1970();
    store.save(run);
  };
  save(trials.search(run.progress.begun, save));
}

fuzz::Kernel open_kernel(CommonOptions& common, const CheckOptions& options,
                         reports::Summary& summary) {
  BackendOptions& backends = common.backends;
  if (backends.backend.starts_with("fd:")) return {own_command(backends.backend), {}};
  if (options.target.empty() || options.reference.empty())
    throw UsageError("check needs FILE.py:KERNEL and --reference FILE.py:FUNCTION");
  std::vector<std::string> flags = check_flags(common, options), replay = flags;
  replay.push_back("--python=" + reports::from_anywhere(backends.python));
  if (backends.timeout) replay.push_back(fmt::format("--timeout={}", *backends.timeout));
  summary.backend_flags = {replay};
  flags.insert(flags.begin(), "kernel");
  // A kernel may be compiled in its first call.
  backends.timeout = backends.timeout.value_or(300);
  return {python_command(backends, flags), limits_of(backends)};
}

}  // namespace

int check_command(CommonOptions common, const FuzzOptions& campaign, const CheckOptions& options) {
  const fuzz::Baseline baseline = load_baseline(common);
  reports::Summary summary{.program = common.program, .seed = common.seed, .strict = common.strict};
  std::optional<fuzz::Store> store;
  if (campaign.out) store.emplace(*campaign.out, fuzz::Store::Access::write);
  fuzz::Kernel kernel = open_kernel(common, options, summary);
  const std::filesystem::path out = campaign.out.value_or(
      !options.replay.empty() ? std::filesystem::absolute(options.replay).parent_path()
      : options.folder.empty()
          ? default_out / std::filesystem::path(kernel.greeting().name).filename()
          : std::filesystem::path(options.folder));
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
  fuzz::Trials trials(kernel, {common.seed, campaign.cases, time, options.stops_at_first, out},
                      watcher, interrupted);
  std::vector<std::optional<fuzz::Replayed>> entries;
  for (const fuzz::Replay& request : fuzz::Acceptance::replays_for(baseline))
    entries.push_back(fuzz::is_trial_text(request.program) ? std::optional(trials.replay(request))
                                                           : std::nullopt);

  fuzz::Replayed replayed;
  if (!options.replay.empty()) {
    replayed = trials.replay({saved_trial(options.replay).program});
    if (replayed.finding) replayed.finding->case_file = options.replay;
    if (replayed.finding) trials.adopt(*replayed.finding);
  } else if (store) {
    fuzz::Run run{trials.origin(), "trials of a kernel", "0/1", summary.backend_flags};
    run_stored(trials, *store, run, campaign.time && !campaign.cases);
  } else {
    recall_saved(trials, out);
    trials.search(0);
  }
  summary.outcome = trials.outcome();
  fuzz::Tally& tally = summary.outcome.records.front().tally;
  tally += replayed.tally;
  summary.interrupted = interrupted;
  summary.must_be_whole = !campaign.time;
  summary.inconclusive = trials.shortfall();
  summary.notes = kernel.greeting().notes;
  summary.lost_coverage = fuzz::mostly_lost(baseline.counts, tally, false);
  hold_to_baseline(common, {baseline, std::move(entries)}, summary,
                   GateRecord{baseline.coverage, fuzz::operator_counts(tally, baseline.counts)});
  place_findings(out, summary.outcome, options.replay.empty());
  return conclude(common, summary, [&](const reports::Summary& whole) {
    return (common.json ? reports::kernel_json : reports::kernel_text)(whole, trials.sensitivity());
  });
}

}  // namespace assay::cli
