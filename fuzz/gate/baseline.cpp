#include "assay/fuzz/gate/baseline.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace assay::fuzz {
namespace {

/// Two bits. Another CPU's kernels, or another order of summation, can move an error by less.
constexpr double markedly = 4;

int gravity(Verdict verdict) {
  constexpr std::array order{Verdict::fragile, Verdict::imprecise, Verdict::wrong, Verdict::crash};
  return static_cast<int>(std::ranges::find(order, verdict) - order.begin());
}

std::optional<std::string> worsening(const Accepted& entry, const Finding& now) {
  if (gravity(now.verdict) > gravity(entry.verdict))
    return fmt::format("{} was {}, and is now {}", entry.id, name(entry.verdict),
                       name(now.verdict));
  if (!entry.ulps || !now.worst || now.worst->ulps <= markedly * std::max(*entry.ulps, 1.0))
    return std::nullopt;
  return fmt::format("{} was {:.3g} ulps off, and is now {:.3g}", entry.id, *entry.ulps,
                     now.worst->ulps);
}

Accepted entry_for(const Finding& finding, const std::string& reason) {
  return {finding.id, reason, finding.verdict,
          finding.worst ? std::optional(finding.worst->ulps) : std::nullopt, finding.program};
}

}  // namespace

std::vector<Replay> Acceptance::replays_for(const Baseline& baseline) {
  std::vector<Replay> replays;
  replays.reserve(baseline.accepted.size());
  for (const Accepted& entry : baseline.accepted)
    replays.push_back({.program = entry.program, .times = 4, .shrinks = true});
  return replays;
}

Acceptance::Acceptance(Baseline baseline, std::vector<std::optional<Replayed>> results)
    : baseline_(std::move(baseline)) {
  for (std::optional<Replayed>& result : results)
    results_.push_back(std::move(result).value_or(Replayed{}));
}

Acceptance Acceptance::by_record(Baseline baseline, const std::vector<Finding>& findings) {
  std::vector<std::optional<Replayed>> results;
  for (const Accepted& entry : baseline.accepted) {
    const auto same = std::ranges::find(findings, entry.program, &Finding::program);
    Replayed& result = results.emplace_back().emplace();
    if (same != findings.end() && same->is_open()) result.finding = *same;
    if (same != findings.end() && same->status == Status::fixed) result.tally.add("", {});
  }
  return {std::move(baseline), std::move(results)};
}

std::optional<std::string> Acceptance::id_among(std::size_t entry,
                                                const std::vector<Finding>& findings) const {
  const Replayed& result = results_[entry];
  if (result.status() == Status::fixed) return std::nullopt;
  for (const std::string& id :
       {baseline_.accepted[entry].id, result.finding ? result.finding->id : "", result.shrunk_id}) {
    if (std::ranges::count(findings, id, &Finding::id) > 0) return id;
  }
  return std::nullopt;
}

Review Acceptance::apply(std::vector<Finding>& findings) const {
  Review review;
  for (std::size_t i = 0; i < results_.size(); ++i) {
    const Accepted& entry = baseline_.accepted[i];
    const std::optional<Finding>& now = results_[i].finding;
    if (const auto how = now ? worsening(entry, *now) : std::nullopt) {
      review.worse.push_back(*how);
      absorb(findings, *now);
      continue;
    }
    const std::optional<std::string> seen = id_among(i, findings);
    if (seen) std::ranges::find(findings, *seen, &Finding::id)->accepted = entry.reason;
    if (results_[i].status() == Status::fixed) review.fixed.push_back(entry.id);
    if (results_[i].status() == Status::unjudged && !seen) review.unjudged.push_back(entry.id);
  }
  return review;
}

Baseline Acceptance::updated(const std::vector<Finding>& findings, bool strict,
                             const std::string& reason) const {
  Baseline next{.coverage = baseline_.coverage};
  std::set<std::string> covered;
  for (std::size_t i = 0; i < results_.size(); ++i) {
    const Accepted& entry = baseline_.accepted[i];
    const std::optional<Finding>& now = results_[i].finding;
    if (results_[i].status() == Status::fixed) continue;
    covered.insert(id_among(i, findings).value_or(""));
    // An entry stays as it is where it can, so that the file's history shows only real changes.
    next.accepted.push_back(now && worsening(entry, *now) ? entry_for(*now, entry.reason) : entry);
  }
  for (const Finding& finding : findings) {
    if (covered.contains(finding.id) || !finding.is_grave(strict)) continue;
    const auto former = std::ranges::find(baseline_.accepted, finding.id, &Accepted::id);
    next.accepted.push_back(
        entry_for(finding, former == baseline_.accepted.end() ? reason : former->reason));
  }
  std::ranges::stable_sort(next.accepted, {}, &Accepted::id);
  return next;
}

}  // namespace assay::fuzz
