#include <fmt/format.h>

#include <unistd.h>

#include <algorithm>

#include "assay/cli/backends.hpp"
#include "assay/cli/campaigns.hpp"
#include "assay/cli/flags.hpp"
#include "assay/cli/output.hpp"
#include "assay/cli/printing.hpp"
#include "assay/reports/census.hpp"

namespace assay::cli {
namespace {

bool lies_in(const std::filesystem::path& file, const std::filesystem::path& folder) {
  const std::filesystem::path way = std::filesystem::relative(file.parent_path(), folder);
  return file.has_parent_path() && !way.empty() && *way.begin() != "..";
}

/// A campaign may come from anyone, so nothing that it holds itself is run.
BackendOptions recorded_backend(const reports::Summary& later,
                                const std::vector<std::string>& folders) {
  if (later.backend_flags.empty() || reports::is_kernel(later.outcome.records.front()))
    throw UsageError("the later campaign has no back end to run a case on");
  CommonOptions recorded;
  CLI::App flags;
  add_backend(flags, recorded);
  const std::vector<std::string>& words = later.backend_flags.front();
  flags.parse(std::vector(words.rbegin(), words.rend()));
  BackendOptions& options = recorded.backends;
  const auto holds_it = [&](const std::string& folder) {
    return lies_in(options.backend, folder) || lies_in(options.python, folder);
  };
  if (!own_command(options.backend).empty() || std::ranges::any_of(folders, holds_it))
    throw UsageError(
        "a report runs no command or program that a campaign holds; `assay run` replays a case");
  options.oracle = "none";
  return options;
}

std::vector<fuzz::Status> replay_as_later(const std::vector<fuzz::Replay>& requests,
                                          const reports::Summary& later,
                                          const std::vector<std::string>& folders) {
  const CommonOptions common{.backends = recorded_backend(later, folders), .seed = later.seed};
  fuzz::Crew crew =
      start_crew(plan_of(common, {}), [&] { return open_backend_set(common.backends); });
  const oracles::Declaration &now = crew.greeting().declarations.front(),
                             &then = later.outcome.records.front().declaration;
  if (now.name != then.name || now.version != then.version)
    throw UsageError(fmt::format("the later campaign ran on {} ({}), and this is {} ({})",
                                 then.name, then.version, now.name, now.version));
  std::vector<fuzz::Status> statuses;
  for (const std::optional<fuzz::Replayed>& result : crew.replay(requests))
    statuses.push_back(result.value_or(fuzz::Replayed{}).status());
  return statuses;
}

reports::Changes changes_up_to(const reports::Summary& later,
                               const std::vector<std::string>& folders) {
  fuzz::Record before =
                   fuzz::Store(folders.front(), fuzz::Store::Access::read).totals().records.front(),
               after = later.outcome.records.front();
  for (fuzz::Record* record : {&before, &after}) fuzz::arrange(*record, known_defects());
  return reports::Changes::between(before, after, [&](const std::vector<fuzz::Replay>& requests) {
    return replay_as_later(requests, later, folders);
  });
}

}  // namespace

int report_command(CommonOptions common, const std::vector<std::string>& folders) {
  const std::filesystem::path folder = folders.back();
  reports::Summary summary = summary_of(common, {folder, fuzz::Store::Access::read});
  const fuzz::Record& subject = summary.outcome.records.front();
  // The folder may be one shard, and that is no fault.
  summary.missing_shards.clear();
  hold_to_baseline(common, fuzz::Acceptance::by_record(load_baseline(common), subject.findings),
                   summary);
  place_findings(folder, summary.outcome, false);
  if (folders.size() > 1) summary.changes = changes_up_to(summary, folders);
  if (common.html.empty() && ::access(folder.c_str(), W_OK) == 0)
    common.html = folder / "report.html";
  const int status = conclude(common, summary);
  print_note(common.html.empty() ? "The folder is read-only: --html FILE writes the page elsewhere"
                                 : "The page is " + reports::one_line(common.html));
  return status;
}

}  // namespace assay::cli
