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
    for (const fuzz::Finding& relative : finding.related) known.insert(relative.id);
  }
  std::vector<std::string> ids;
  for (const fuzz::Finding& finding : these.findings) {
    const auto is_known = [&](const auto& each) { return known.contains(each.id); };
    if (finding.is_open() && !is_known(finding) && std::ranges::none_of(finding.related, is_known))
      ids.push_back(finding.id);
  }
  return ids;
}

std::vector<const fuzz::Finding*> cases_of(const fuzz::Finding& finding) {
  std::vector<const fuzz::Finding*> cases{&finding};
  for (const fuzz::Finding& relative : finding.related) cases.push_back(&relative);
  return cases;
}

/// By id. What the later campaign has already seen fixed is not run again.
std::map<std::string, fuzz::Status> statuses_of(const std::vector<const fuzz::Finding*>& gone,
                                                const fuzz::Record& after, const Replayer& replay,
                                                std::optional<std::string>& obstacle) {
  std::map<std::string, fuzz::Status> statuses;
  for (const fuzz::Finding& finding : after.findings) {
    if (finding.status == fuzz::Status::fixed) statuses[finding.id] = finding.status;
  }
  std::vector<std::string> ids;
  std::vector<fuzz::Replay> requests;
  for (const fuzz::Finding* finding : gone) {
    for (const fuzz::Finding* each : cases_of(*finding)) {
      if (!statuses.try_emplace(each->id, fuzz::Status::unjudged).second) continue;
      ids.push_back(each->id);
      requests.push_back(fuzz::replay_of(*each, 0));
    }
  }
  try {
    const auto results = requests.empty() ? std::vector<fuzz::Status>{} : replay(requests);
    for (std::size_t i = 0; i < results.size(); ++i) statuses[ids[i]] = results[i];
  } catch (const std::runtime_error& error) {
    obstacle = error.what();
  }
  return statuses;
}

void tell_fixed_from_not_met(Changes& changes, const fuzz::Record& before,
                             const fuzz::Record& after, const Replayer& replay) {
  std::vector<const fuzz::Finding*> gone;
  gone.reserve(changes.gone.size());
  for (const std::string& id : changes.gone)
    gone.push_back(&*std::ranges::find(before.findings, id, &fuzz::Finding::id));
  const auto statuses = statuses_of(gone, after, replay, changes.obstacle);
  for (const fuzz::Finding* finding : gone) {
    std::set<fuzz::Status> seen;
    for (const fuzz::Finding* each : cases_of(*finding)) seen.insert(statuses.at(each->id));
    (seen == std::set{fuzz::Status::fixed} ? changes.fixed : changes.not_met)
        .push_back(finding->id);
    if (seen.contains(fuzz::Status::still_failing) || seen.contains(fuzz::Status::flaky))
      changes.failing.push_back(finding->id);
  }
}

}  // namespace

Changes Changes::between(const fuzz::Record& before, const fuzz::Record& after,
                         const Replayer& replay) {
  const auto then = open_verdicts(before);
  const auto now = open_verdicts(after);
  Changes changes{
      .earlier = fmt::format("{} ({})", before.declaration.name, before.declaration.version),
      .appeared = listed_only_in(after, before),
      .gone = listed_only_in(before, after),
      .newly_judged = only_in(decided(after.tally), decided(before.tally)),
      .no_longer_judged = only_in(decided(before.tally), decided(after.tally))};
  tell_fixed_from_not_met(changes, before, after, replay);
  for (const auto& [id, verdict] : now) {
    if (then.contains(id) && then.at(id) != verdict)
      changes.altered.push_back(
          fmt::format("{} was {}, and is {}", id, name(then.at(id)), name(verdict)));
  }
  return changes;
}

}  // namespace assay::reports
