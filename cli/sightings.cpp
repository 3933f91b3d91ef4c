#include "assay/cli/sightings.hpp"

#include <algorithm>

#include "assay/cli/output.hpp"
#include "assay/cli/progress.hpp"
#include "assay/reports/census.hpp"
#include "assay/reports/terminal.hpp"

namespace assay::cli {
namespace {

/// Arranges a campaign's findings as its report will, while it runs.
class Sightings {
 public:
  explicit Sightings(const fuzz::Acceptance& acceptance) : acceptance_(acceptance) {}

  void note(const fuzz::Finding& finding) {
    if (finding.origin.time < start_) told_.insert(finding.id);
    findings_.insert_or_assign(finding.id, finding);
    is_stale_ = true;
    refresh();
  }

  void show(const fuzz::Outcome& outcome) {
    refresh();
    progress_.show([&] { return reports::progress_line(outcome, count_); });
  }

 private:
  using Clock = std::chrono::steady_clock;

  /// It takes a twentieth of the time at most, however many findings there are.
  void refresh() {
    const Clock::time_point begun = Clock::now();
    if (!is_stale_ || begun < due_) return;
    fuzz::Record record;
    for (const auto& [id, finding] : findings_) record.findings.push_back(finding);
    acceptance_.apply(record);
    fuzz::arrange(record, known_defects());
    count_ = reports::finding_count(record);
    for (const fuzz::Cause cause : reports::open_causes(record)) {
      if (remember(cause)) progress_.say(reports::sighting_line(cause.front()));
    }
    is_stale_ = false;
    due_ = begun + 20 * (Clock::now() - begun);
  }

  /// Returns whether all its findings are news.
  bool remember(fuzz::Cause cause) {
    bool is_news = true;
    for (const fuzz::Finding& finding : cause) {
      is_news &= told_.insert(finding.id).second;
      for (const fuzz::Finding& each : finding.related) is_news &= told_.insert(each.id).second;
    }
    return is_news;
  }

  const fuzz::Acceptance& acceptance_;
  double start_ = fuzz::seconds_since_1970();
  std::map<std::string, fuzz::Finding> findings_;
  /// The ids of earlier runs' findings, and of those whose cause was printed.
  std::set<std::string> told_;
  std::int64_t count_ = 0;
  bool is_stale_ = false;
  Clock::time_point due_;
  Progress progress_;
};

}  // namespace

fuzz::Watcher announcing_watcher(const std::filesystem::path& out,
                                 const fuzz::Acceptance& acceptance) {
  const auto sightings = std::make_shared<Sightings>(acceptance);
  return {.found =
              [out, sightings](std::size_t side, const fuzz::Finding& finding) {
                save_finding(out, side, finding);
                if (side == 0) sightings->note(finding);
              },
          .progressed = [sightings](const fuzz::Outcome& outcome) { sightings->show(outcome); }};
}

}  // namespace assay::cli
