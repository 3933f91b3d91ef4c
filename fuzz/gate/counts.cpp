#include "assay/fuzz/gate/counts.hpp"

#include <fmt/format.h>

namespace assay::fuzz {
namespace {

/// On other cases, fewer steps than this could halve a share by chance.
constexpr std::int64_t steps_for_a_share = 32;

std::string digest_text(const Tally& tally, const std::string& op) {
  return tally.digests.contains(op) ? fmt::format("{:016x}", tally.digests.at(op)) : "";
}

std::string newly_failing(const OperatorCount& before, const Tally& tally, const std::string& op) {
  std::string shortest;
  if (!tally.failing.contains(op)) return shortest;
  for (const auto& [mark, program] : tally.failing.at(op)) {
    if (before.marks.find(mark) == std::string::npos &&
        (shortest.empty() || program.size() < shortest.size()))
      shortest = program;
  }
  return shortest;
}

}  // namespace

OperatorCounts operator_counts(const Tally& tally, OperatorCounts known) {
  for (const auto& [cell, counts] : tally.coverage) known[cell.op] = {digest_text(tally, cell.op)};
  for (const auto& [cell, counts] : tally.coverage) {
    OperatorCount& count = known[cell.op];
    count.steps += counts.total();
    count.decided += counts.decided();
    count.failed[2] += counts[Verdict::crash];
    count.failed[1] += counts[Verdict::crash] + counts[Verdict::wrong];
    count.failed[0] += counts[Verdict::crash] + counts[Verdict::wrong] + counts[Verdict::imprecise];
  }
  for (const auto& [op, cases] : tally.failing) {
    std::string& marks = known[op].marks;
    marks.clear();
    for (const auto& [mark, program] : cases) marks += (marks.empty() ? "" : " ") + mark;
  }
  return known;
}

bool has_recorded_cases(const OperatorCounts& known, const Tally& tally, const std::string& op) {
  return known.contains(op) && tally.digests.contains(op) &&
         known.at(op).cases == digest_text(tally, op);
}

std::vector<HigherCount> higher_counts(const OperatorCounts& known, const Tally& tally,
                                       const std::set<std::string>& flaky) {
  constexpr std::array words{"failed", "were wrong or crashed", "crashed"};
  std::vector<HigherCount> found;
  for (const auto& [op, now] : operator_counts(tally)) {
    if (flaky.contains(op) || !has_recorded_cases(known, tally, op)) continue;
    const auto& before = known.at(op).failed;
    // Where nothing failed before, the finding itself says so.
    for (std::size_t level = 0; level < words.size() && before[0] > 0; ++level) {
      if (now.failed[level] <= before[level]) continue;
      found.push_back({op,
                       fmt::format("{}: on the same cases {} steps {}, and now {}", op,
                                   before[level], words[level], now.failed[level]),
                       newly_failing(known.at(op), tally, op)});
      break;
    }
  }
  return found;
}

std::vector<std::string> mostly_lost(const OperatorCounts& known, const Tally& tally,
                                     bool is_filtered) {
  std::vector<std::string> phrases;
  for (const auto& [op, now] : operator_counts(tally)) {
    if (!known.contains(op) || now.decided == 0) continue;
    const OperatorCount& before = known.at(op);
    const bool is_comparable =
        has_recorded_cases(known, tally, op) ||
        (!is_filtered && std::min(now.steps, before.decided) >= steps_for_a_share);
    if (is_comparable && 2 * now.decided * before.steps < before.decided * now.steps) {
      phrases.push_back(fmt::format("{} had {} of {} steps decided, and now has {} of {}", op,
                                    before.decided, before.steps, now.decided, now.steps));
    }
  }
  return phrases;
}

}  // namespace assay::fuzz
