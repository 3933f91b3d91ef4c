#include "assay/reports/changes.hpp"

#include <fmt/format.h>
#include <algorithm>

namespace assay::reports {
namespace {

std::map<std::string, Verdict> open_verdicts(const fuzz::Record& record) {
  std::map<std::string, Verdict> verdicts;
  for (const fuzz::Finding& finding : record.findings) {
    if (finding.is_open()) verdicts[finding.id] = finding.verdict;
  }
  return verdicts;
}

std::map<std::string, std::int64_t> decided(const fuzz::Tally& tally) {
  std::map<std::string, std::int64_t> steps;
  for (const auto& [cell, counts] : tally.coverage) steps[cell.op] += counts.decided();
  for (const auto& [law, counts] : tally.laws) steps[law] += counts.decided();
  std::erase_if(steps, [](const auto& entry) { return entry.second == 0; });
  return steps;
}

std::vector<std::string> only_in(const auto& these, const auto& others) {
  std::vector<std::string> keys;
  for (const auto& [key, value] : these) {
    if (!others.contains(key)) keys.push_back(key);
  }
  return keys;
}

/// A finding is in the other record if it or a finding under it is open there, in any place.
std::vector<std::string> listed_only_in(const fuzz::Record& these, const fuzz::Record& others) {
  std::set<std::string> known;
  for (const fuzz::Finding& finding : others.findings) {
    if (finding.is_open()) known.insert(finding.id);
    for (const fuzz::Relative& relative : finding.related) known.insert(relative.id);
  }
  std::vector<std::string> ids;
  for (const fuzz::Finding& finding : these.findings) {
    const auto is_known = [&](const auto& each) { return known.contains(each.id); };
    if (finding.is_open() && !is_known(finding) && std::ranges::none_of(finding.related, is_known))
      ids.push_back(finding.id);
  }
  return ids;
}

}  // namespace

Changes Changes::between(const fuzz::Record& before, const fuzz::Record& after) {
  const auto then = open_verdicts(before);
  const auto now = open_verdicts(after);
  Changes changes{
      .earlier = fmt::format("{} ({})", before.declaration.name, before.declaration.version),
      .appeared = listed_only_in(after, before),
      .gone = listed_only_in(before, after),
      .newly_judged = only_in(decided(after.tally), decided(before.tally)),
      .no_longer_judged = only_in(decided(before.tally), decided(after.tally))};
  std::set<std::string> fixed;
  for (const fuzz::Finding& finding : after.findings) {
    if (finding.status == fuzz::Status::fixed) fixed.insert(finding.id);
  }
  for (const std::string& id : changes.gone)
    (fixed.contains(id) ? changes.fixed : changes.not_met).push_back(id);
  for (const auto& [id, verdict] : now) {
    if (then.contains(id) && then.at(id) != verdict)
      changes.altered.push_back(
          fmt::format("{} was {}, and is {}", id, name(then.at(id)), name(verdict)));
  }
  return changes;
}

}  // namespace assay::reports
