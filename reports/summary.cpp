#include "assay/reports/summary.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace assay::reports {

int Summary::exit_status() const {
  const fuzz::Record& subject = outcome.records.front();
  if (std::ranges::any_of(subject.findings,
                          [&](const fuzz::Finding& each) { return fails(each); }) ||
      !review.worse.empty() || !lost_coverage.empty())
    return 1;
  if (must_be_whole && (interrupted || outcome.lost_blocks > 0)) return 3;
  return subject.tally.verdicts.decided() > 0 ? 0 : 3;
}

std::int64_t Summary::hits(std::size_t side, const fuzz::Finding& finding) const {
  const auto& all = outcome.records[side].tally.hits;
  return all.contains(finding.id) ? all.at(finding.id) : 0;
}

std::string Summary::replay_command(std::size_t side, const fuzz::Finding& finding) const {
  std::vector<std::string> words{
      program, "run", (finding.case_file.starts_with('-') ? "./" : "") + finding.case_file};
  if (side < backend_flags.size())
    words.insert(words.end(), backend_flags[side].begin(), backend_flags[side].end());
  if (finding.verdict == Verdict::fragile) words.emplace_back("--strict");
  std::ranges::transform(words, words.begin(), shell_word);
  return fmt::format("{}", fmt::join(words, " "));
}

}  // namespace assay::reports
