#include "assay/reports/changes.hpp"

#include <fmt/format.h>
#include <algorithm>

#include "assay/reports/census.hpp"

namespace assay::reports {
namespace {

/// Its own first, and then the related ones.
std::vector<const fuzz::Finding*> cases_of(const fuzz::Finding& finding) {
  std::vector<const fuzz::Finding*> cases{&finding};
  for (const fuzz::Finding& relative : finding.related) cases.push_back(&relative);
  return cases;
}

/// Of every case that fails, by id.
std::map<std::string, Verdict> open_verdicts(const fuzz::Record& record) {
  std::map<std::string, Verdict> verdicts;
  for (const fuzz::Finding& finding : record.findings) {
    for (const fuzz::Finding* each : cases_of(finding)) {
      if (each->is_open()) verdicts[each->id] = each->verdict;
    }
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

std::vector<std::string> appeared_in(const fuzz::Record& after,
                                     const std::map<std::string, Verdict>& then) {
  const auto was_there = [&](const fuzz::Finding& each) { return then.contains(each.id); };
  std::vector<std::string> ids;
  for (const fuzz::Finding& finding : after.findings) {
    if (is_outstanding(finding) && is_new_beside(finding, was_there)) ids.push_back(finding.id);
  }
  return ids;
}

/// Those of which no case fails now.
std::vector<std::string> gone_from(const fuzz::Record& before,
                                   const std::map<std::string, Verdict>& now) {
  const auto is_there = [&](const fuzz::Finding* each) { return now.contains(each->id); };
  std::vector<std::string> ids;
  for (const fuzz::Finding& finding : before.findings) {
    if (finding.is_open() && std::ranges::none_of(cases_of(finding), is_there))
      ids.push_back(finding.id);
  }
  return ids;
}

/// By id. What the later campaign has already seen fixed is not run again.
std::map<std::string, fuzz::Status> statuses_of(const std::vector<const fuzz::Finding*>& gone,
                                                const fuzz::Record& after, const Replayer& replay,
                                                std::optional<std::string>& obstacle) {
  std::map<std::string, fuzz::Status> statuses;
  for (const fuzz::Finding& finding : after.findings) {
    for (const fuzz::Finding* each : cases_of(finding)) {
      if (each->status == fuzz::Status::fixed) statuses[each->id] = each->status;
    }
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
      .appeared = appeared_in(after, then),
      .gone = gone_from(before, now),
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
