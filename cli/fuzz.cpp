#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <filesystem>

#include "assay/cli/backends.hpp"
#include "assay/cli/case_files.hpp"
#include "assay/cli/progress.hpp"
#include "assay/properties/laws/catalogue.hpp"
#include "assay/reports/terminal.hpp"

namespace assay::cli {
namespace {

namespace fs = std::filesystem;

/// Only a global can be reached from a signal handler.
std::atomic<bool> interrupted = false;

/// The first Ctrl-C ends the campaign with a report, and the second ends it at once.
void interrupt(int signal) {
  interrupted = true;
  std::signal(signal, SIG_DFL);
}

properties::Scope scope_of(const FuzzOptions& options) {
  properties::Scope scope = properties::Scope::everything();
  if (!options.ops.empty()) scope.operators.clear();
  for (const std::string& op : options.ops) {
    const auto found = std::ranges::find(operators(), op, &Signature::name);
    if (found == operators().end())
      throw UsageError(fmt::format("--ops: unknown operator '{}'; `assay ops` lists them", op));
    scope.operators.push_back(&*found);
  }
  if (!options.dtypes.empty()) scope.dtypes.clear();
  for (const std::string& dtype : options.dtypes) {
    if (!dtype_named(dtype))
      throw UsageError(fmt::format(
          "--dtypes: unknown dtype '{}'; they are named bool, i32, f32 and so on", dtype));
    scope.dtypes.push_back(*dtype_named(dtype));
  }
  for (const std::string& mode : options.modes) {
    if (std::ranges::count(all_modes, mode) == 0) {
      throw UsageError(
          fmt::format("--modes: unknown mode '{}'; use {}", mode, fmt::join(all_modes, ", ")));
    }
  }
  if (!options.modes.empty()) scope.modes = options.modes;
  scope.max_steps = options.max_steps.value_or(scope.max_steps);
  scope.max_elements = options.max_elements.value_or(scope.max_elements);
  return scope;
}

/// In the catalogue's order, so that the cases do not depend on how the prefixes are written.
std::vector<const properties::Law*> laws_of(const FuzzOptions& options) {
  if (options.laws.empty() && (!options.ops.empty() || !options.modes.empty())) return {};
  for (const std::string& prefix : options.laws) {
    if (properties::laws_under(prefix).empty())
      throw UsageError(
          fmt::format("--laws: no law starts with '{}'; `assay laws` lists them", prefix));
  }
  std::vector<const properties::Law*> laws = properties::laws_under("");
  std::erase_if(laws, [&](const properties::Law* law) {
    const auto names_it = [&](const std::string& prefix) { return law->name.starts_with(prefix); };
    return !options.laws.empty() && std::ranges::none_of(options.laws, names_it);
  });
  return laws;
}

fuzz::Outcome watch_campaign(const fuzz::Plan& plan, const BackendOptions& backends,
                             const fs::path& out) {
  Progress progress;
  const fuzz::Watcher watcher{
      .found =
          [&](std::size_t side, const oracles::Declaration& backend, fuzz::Finding& finding) {
            finding.case_file = (side == 0 ? out : out / "oracle") / (finding.id + ".case");
            save_text(finding.case_file, reports::case_file_text(finding, backend));
          },
      .progressed =
          [&](const fuzz::Outcome& outcome, std::size_t findings) {
            progress.show([&] { return reports::progress_line(outcome, findings); });
          },
      .interrupted = &interrupted};
  std::signal(SIGINT, interrupt);
  return fuzz::run_campaign(plan, [&] { return open_bench(backends); }, watcher);
}

}  // namespace

int fuzz_command(const CommonOptions& common, const FuzzOptions& options) {
  fuzz::Plan plan{.scope = scope_of(options),
                  .seed = common.seed,
                  .cases = options.cases,
                  .jobs = options.jobs,
                  .laws = laws_of(options),
                  .only_laws = !options.laws.empty()};
  if (options.time || !options.cases) plan.time = fuzz::Seconds(options.time.value_or(60));
  // A folder that cannot be made should fail now, and not at the first finding.
  fs::create_directories(options.out);
  reports::Summary summary = empty_summary(common);
  summary.outcome = watch_campaign(plan, common.backends, options.out);
  return conclude(common, summary);
}

}  // namespace assay::cli
