#include <fmt/format.h>

#include <unistd.h>
#include "assay/cli/output.hpp"

namespace assay::cli {

int report_command(CommonOptions common, const std::vector<std::string>& folders) {
  const std::filesystem::path folder = folders.back();
  reports::Summary summary = summary_of(common, {folder, fuzz::Store::Access::read});
  const fuzz::Record& subject = summary.outcome.records.front();
  // The folder may be one shard, and that is no fault.
  summary.missing_shards.clear();
  hold_to_baseline(common, fuzz::Acceptance::by_record(load_baseline(common), subject.findings),
                   summary);
  place_findings(folder, summary.outcome, false);
  if (folders.size() > 1) {
    fuzz::Record
        before = fuzz::Store(folders.front(), fuzz::Store::Access::read).totals().records.front(),
        after = subject;
    for (fuzz::Record* record : {&before, &after}) fuzz::arrange(*record, known_defects());
    summary.changes = reports::Changes::between(before, after);
  }
  if (common.html.empty() && ::access(folder.c_str(), W_OK) == 0)
    common.html = folder / "report.html";
  const int status = conclude(common, summary);
  fmt::print(stderr, "{}\n",
             common.html.empty() ? "The folder is read-only: --html FILE writes the page elsewhere"
                                 : "The page is " + reports::one_line(common.html));
  return status;
}

}  // namespace assay::cli
