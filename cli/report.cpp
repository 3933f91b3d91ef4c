#include <fmt/format.h>

#include "assay/cli/output.hpp"

namespace assay::cli {

int report_command(CommonOptions common, const std::vector<std::string>& folders) {
  const std::filesystem::path folder = folders.back();
  reports::Summary summary = summary_of(common, {folder, fuzz::Store::Access::read});
  const fuzz::Record& subject = summary.outcome.records.front();
  if (folders.size() > 1) {
    const fuzz::Store earlier(folders.front(), fuzz::Store::Access::read);
    summary.changes = reports::Changes::between(earlier.totals().records.front(), subject);
  }
  hold_to_baseline(common, fuzz::Acceptance::by_record(load_baseline(common), subject.findings),
                   summary);
  place_findings(folder, summary.outcome, false);
  if (common.html.empty()) common.html = folder / "report.html";
  const int status = conclude(common, summary);
  fmt::print(stderr, "The page is {}\n", reports::one_line(common.html));
  return status;
}

}  // namespace assay::cli
