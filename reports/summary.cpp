#include "assay/reports/summary.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>

namespace assay::reports {

int Summary::exit_status() const {
  const fuzz::Record& subject = outcome.records.front();
  if (std::ranges::any_of(subject.findings,
                          [&](const fuzz::Finding& each) { return fails(each); }) ||
      !review.worse.empty() || !lost_coverage.empty())
    return 1;
  if (must_be_whole && (interrupted || outcome.lost_blocks > 0)) return 3;
  if (!missing_shards.empty() || !inconclusive.empty() || subject.tally.cases < min_cases) return 3;
  return subject.tally.verdicts.decided() > 0 ? 0 : 3;
}

std::set<std::string> Summary::never_decided() const {
  std::set<std::string> operators = outcome.records.front().scope;
  for (const auto& [cell, counts] : outcome.records.front().tally.coverage) {
    if (counts.decided() > 0) operators.erase(cell.op);
  }
  return operators;
}

std::int64_t Summary::hits(std::size_t side, const fuzz::Finding& finding) const {
  const auto& all = outcome.records[side].tally.hits;
  return all.contains(finding.id) ? all.at(finding.id) : 0;
}

std::string Summary::replay_command(std::size_t side, const fuzz::Finding& finding) const {
  std::vector<std::string> words{from_anywhere(program), "run",
                                 from_anywhere(std::filesystem::path(".") / finding.case_file)};
  if (finding.is_trial() && (backend_flags.empty() || backend_flags[0].empty()))
    return "run the test again: it replays this first";
  if (finding.is_trial()) words = {words[0], "check", "--replay", words[2]};
  // A model's inputs are saved beside it.
  if (finding.case_file.ends_with(".onnx"))
    words.insert(words.end(), {"--input", std::filesystem::path(words[2]).parent_path()});
  if (side < backend_flags.size())
    words.insert(words.end(), backend_flags[side].begin(), backend_flags[side].end());
  if (finding.verdict == Verdict::fragile) words.emplace_back("--strict");
  std::ranges::transform(words, words.begin(), shell_word);
  return fmt::format("{}", fmt::join(words, " "));
}

}  // namespace assay::reports
