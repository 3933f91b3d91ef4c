#include "assay/cli/campaigns.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <csignal>

#include "assay/cli/backends.hpp"
#include "assay/cli/output.hpp"
#include "assay/cli/progress.hpp"
#include "assay/properties/laws/catalogue.hpp"
#include "assay/reports/census.hpp"
#include "assay/reports/terminal.hpp"

namespace assay::cli {
namespace {

/// Only a global can be reached from a signal handler.
std::atomic<bool> interrupted = false;

/// The first signal ends the campaign with a report, and the second ends it at once.
void interrupt(int signal) {
  interrupted = true;
  std::signal(signal, SIG_DFL);
}

properties::Scope scope_of(const FuzzOptions& options, bool compiles) {
  properties::Scope scope = properties::Scope::everything();
  if (!options.ops.empty()) scope.operators.clear();
  for (const std::string& op : options.ops) {
    const bool is_in_place = op.ends_with('_');
    const Signature* found = find_signature(op.substr(0, op.size() - (is_in_place ? 1 : 0)));
    if (found == nullptr || Step{.op = found}.is_derivative() ||
        (is_in_place && !found->traits.has_in_place))
      throw UsageError(fmt::format("--ops: unknown operator '{}'; `assay ops` lists them", op));
    if (std::ranges::count(scope.operators, found) == 0) scope.operators.push_back(found);
  }
  if (!options.dtypes.empty()) scope.dtypes = scope.storage_dtypes = {};
  for (const std::string& dtype : options.dtypes) {
    if (!dtype_named(dtype))
      throw UsageError(fmt::format(
          "--dtypes: unknown dtype '{}'; they are named bool, i32, f32 and so on", dtype));
    scope.dtypes.push_back(*dtype_named(dtype));
    if (is_8_bit_float(scope.dtypes.back())) scope.storage_dtypes.push_back(scope.dtypes.back());
  }
  for (const std::string& mode : options.modes) {
    if (std::ranges::count(all_modes, mode) == 0) {
      throw UsageError(
          fmt::format("--modes: unknown mode '{}'; use {}", mode, fmt::join(all_modes, ", ")));
    }
  }
  if (!options.modes.empty()) scope.modes = options.modes;
  scope.max_steps = options.max_steps.value_or(compiles ? 12 : scope.max_steps);
  scope.max_model_elements = options.max_elements.value_or(scope.max_model_elements);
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

}  // namespace

fuzz::Plan plan_of(const CommonOptions& common, const FuzzOptions& options) {
  return {.scope = scope_of(options, common.backends.compile),
          .seed = common.seed,
          .jobs = options.jobs,
          .laws = laws_of(options),
          .only_laws = !options.laws.empty(),
          .limits = limits_of(common.backends)};
}

const std::atomic<bool>& catch_interrupts() {
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, interrupt);
  return interrupted;
}

fuzz::Crew start_crew(const fuzz::Plan& plan, const fuzz::OpenBackendSet& open_backend_set) {
  return {plan, open_backend_set, &catch_interrupts()};
}

fuzz::Watcher watcher_for(const std::filesystem::path& out) {
  return {.found = [out](std::size_t side,
                         const fuzz::Finding& finding) { save_finding(out, side, finding); },
          .progressed =
              [progress = std::make_shared<Progress>()](const fuzz::Outcome& outcome) {
                progress->show([&] {
                  return reports::progress_line(outcome,
                                                reports::finding_count(outcome.records.front()));
                });
              }};
}

}  // namespace assay::cli
