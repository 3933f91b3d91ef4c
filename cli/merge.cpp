#include "assay/cli/output.hpp"

namespace assay::cli {

int merge_command(const CommonOptions& common, const std::vector<std::string>& folders,
                  const std::string& out) {
  const fuzz::Baseline baseline = load_baseline(common);
  // A bad folder should be refused before anything is written.
  for (const std::string& folder : folders) fuzz::Store(folder, fuzz::Store::Access::read).totals();
  fuzz::Store store(out, fuzz::Store::Access::write);
  for (const std::string& folder : folders) store.merge({folder, fuzz::Store::Access::read});
  reports::Summary summary = summary_of(common, store);
  hold_to_baseline(common,
                   fuzz::Acceptance::by_record(baseline, summary.outcome.records.front().findings),
                   summary);
  place_findings(out, summary.outcome, true);
  return conclude(common, summary);
}

}  // namespace assay::cli
