#include "assay/fuzz/gate/baseline.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include "assay/fuzz/causes/causes.hpp"

namespace assay::fuzz {
namespace {

/// Two bits. Another CPU's kernels, or another order of summation, can move an error by less.
constexpr double markedly = 4;

/// Fewer cases than this say little of how large a defect's errors get on other cases.
constexpr std::int64_t telling_cases = 4;

using Words = std::set<std::string>;

/// Whether shrinking sheds these turns on a case's values.
const Words often_left_over{"long", "16bit", "f64", "c64", "c128", "u8", "i8", "i16", "i32", "i64"};
/// A fragile finding's traits never had these.
const Words never_noted_if_fragile{"strided", "inf", "nan"};

std::string place_of(const Finding& finding) {
  std::vector<std::string> words{finding.law, finding.op, finding.mode};
  std::erase(words, "");
  return fmt::format("{}", fmt::join(words, " "));
}

Defect defect_of(const Finding& finding, const Tally& tally) {
  Defect defect{
      place_of(finding), finding.features.value_or(Words{}), {finding.error, finding.error}};
  if (tally.errors.contains(finding.id)) defect.errors.widen(tally.errors.at(finding.id));
  if (tally.hits.contains(finding.id)) defect.cases = tally.hits.at(finding.id);
  return defect;
}

Accepted entry_for(const Finding& finding, const Tally& tally, const std::string& reason) {
  return {
      finding.id,      reason,
      finding.verdict, finding.worst ? std::optional(finding.worst->ulps) : std::nullopt,
      finding.program, finding.features ? std::optional(defect_of(finding, tally)) : std::nullopt,
      finding.rate};
}

/// On other cases a defect may err as far above its recorded range as that range is wide.
double most_error_of(const Defect& defect, bool on_same_cases) {
  if (on_same_cases) return markedly * defect.errors.most;
  const double spread = defect.errors.most / defect.errors.least;
  return markedly * defect.errors.most *
         (defect.cases < telling_cases ? std::max(spread, 256.0) : spread);
}

/// Of a finding that has the entry's traits.
std::optional<std::string> worsening(const Accepted& entry, const Finding& finding,
                                     const Tally& tally, bool on_same_cases) {
  if (!entry.defect) return std::nullopt;
  // On other cases `imprecise` and `wrong` differ only in size.
  const Verdict most =
      entry.verdict == Verdict::imprecise && !on_same_cases ? Verdict::wrong : entry.verdict;
  if (gravity_of(finding.verdict) > gravity_of(most))
    return fmt::format("{} was {}, and is now {}", entry.id, name(entry.verdict),
                       name(finding.verdict));
  const double error = defect_of(finding, tally).errors.most;
  if (finding.verdict == Verdict::fragile || entry.rate ||
      error <= most_error_of(*entry.defect, on_same_cases))
    return std::nullopt;
  return fmt::format("{} had a relative error of {:.3g} at most, and now has {:.3g}", entry.id,
                     entry.defect->errors.most, error);
}

}  // namespace

void note_causes(Baseline& baseline, Record record, const std::string& usual) {
  for (Finding& finding : record.findings) finding.accepted.reset();
  arrange(record, {}, false);
  std::map<std::string, std::string> causes;
  for (const Finding& finding : record.findings) causes[finding.id] = finding.cause;
  std::map<std::string, const Accepted*> elders;
  for (const Accepted& entry : baseline.accepted) {
    if (!entry.cause.empty() && causes.contains(entry.id))
      elders.try_emplace(causes[entry.id], &entry);
  }
  for (Accepted& entry : baseline.accepted) {
    if (!entry.cause.empty() || !causes.contains(entry.id)) continue;
    const auto elder = elders.find(causes[entry.id]);
    entry.cause = elder == elders.end() ? causes[entry.id] : elder->second->cause;
    if (elder != elders.end() && entry.reason == usual) entry.reason = elder->second->reason;
  }
}

std::vector<Replay> Acceptance::replays_for(const Baseline& baseline) {
  std::vector<Replay> replays;
  replays.reserve(baseline.accepted.size());
  for (const Accepted& entry : baseline.accepted)
    replays.push_back({.program = entry.program, .times = 4, .rate = entry.rate});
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

bool Acceptance::has_same_cases(const Finding& finding, const Record& record) const {
  return finding.law.empty() && has_recorded_cases(baseline_.counts, record.tally, finding.op);
}

bool Acceptance::is_like(std::size_t index, const Finding& finding, const Record& record) const {
  const Accepted& entry = baseline_.accepted[index];
  const Replayed& own = results_[index];
  if (own.status() == Status::fixed || !finding.is_open()) return false;
  if (finding.program == entry.program) return true;
  if ((!entry.defect || !finding.features) && finding.id == entry.id) return true;
  if (!finding.features || (!entry.defect && !own.finding)) return false;
  if ((entry.verdict == Verdict::crash) != (finding.verdict == Verdict::crash)) return false;
  // A finding that fails the gate is not a fragile entry's, unless a milder judge wrote that.
  if (entry.defect && entry.verdict == Verdict::fragile && finding.verdict != Verdict::fragile)
    return false;

  Defect recorded = entry.defect ? *entry.defect : defect_of(*own.finding, {});
  Words traits = *finding.features;
  if (!entry.defect || !has_same_cases(finding, record)) {
    const auto is_idle = [&](const std::string& trait) {
      return trait == "stepwise" ||
             (!recorded.traits.contains(trait) && often_left_over.contains(trait)) ||
             (entry.verdict == Verdict::fragile &&
              (never_noted_if_fragile.contains(trait) || trait == "f64" || trait == "long"));
    };
    std::erase_if(traits, is_idle);
    std::erase_if(recorded.traits, is_idle);
  }
  return recorded.place == place_of(finding) && recorded.traits == traits;
}

std::optional<std::string> Acceptance::worsening_of_its_case(std::size_t index) const {
  const Accepted& entry = baseline_.accepted[index];
  const std::optional<Finding>& now = results_[index].finding;
  if (!now) return std::nullopt;
  // The judge that wrote format 1 called much fragile that is now wrong.
  const bool is_judged_anew =
      !entry.defect && entry.verdict == Verdict::fragile && now->verdict != Verdict::crash;
  if (gravity_of(now->verdict) > gravity_of(entry.verdict) && !is_judged_anew)
    return fmt::format("{} was {}, and is now {}", entry.id, name(entry.verdict),
                       name(now->verdict));
  if (!entry.ulps || !now->worst || now->worst->ulps <= markedly * std::max(*entry.ulps, 1.0))
    return std::nullopt;
  return fmt::format("{} was {:.3g} ulps off, and is now {:.3g}", entry.id, *entry.ulps,
                     now->worst->ulps);
}

std::vector<std::string> Acceptance::notes_on(const Record& record) const {
  std::vector<std::string> notes;
  const oracles::Declaration& backend = record.declaration;
  if (!baseline_.backend.empty() &&
      (baseline_.backend != backend.name || baseline_.version != backend.version)) {
    notes.push_back(fmt::format("It was written for {} ({}), and this is {} ({})",
                                baseline_.backend, baseline_.version, backend.name,
                                backend.version));
  }
  if (!std::ranges::all_of(baseline_.accepted,
                           [](const Accepted& entry) { return entry.defect.has_value(); }))
    notes.emplace_back(
        "Entries of format 1 do not say how large their errors get: --update-baseline adds that");
  Words uncounted;
  for (const Finding& finding : record.findings) {
    if (finding.accepted && (!has_same_cases(finding, record) || finding.rate))
      uncounted.insert(place_of(finding));
  }
  if (!uncounted.empty()) {
    notes.push_back(
        fmt::format("Counts were not compared, since the cases differ from the baseline's or a "
                    "finding is flaky, for: {}",
                    fmt::join(uncounted, ", ")));
  }
  return notes;
}

Review Acceptance::apply(Record& record) const {
  Review review;
  Words flaky_operators;
  std::vector<std::size_t> standing;
  for (std::size_t i = 0; i < results_.size(); ++i) {
    const Accepted& entry = baseline_.accepted[i];
    if (entry.rate && entry.defect)
      flaky_operators.insert(entry.defect->place.substr(0, entry.defect->place.find(' ')));
    if (results_[i].status() == Status::fixed) review.fixed.push_back(entry.id);
    if (const auto how = worsening_of_its_case(i)) {
      review.worse.push_back(*how);
      absorb(record.findings, *results_[i].finding);
    } else {
      standing.push_back(i);
    }
  }
  std::set<std::size_t> met;
  for (Finding& finding : record.findings) {
    std::optional<std::string> how;
    for (const std::size_t i : standing) {
      if (finding.accepted || !is_like(i, finding, record)) continue;
      met.insert(i);
      how =
          worsening(baseline_.accepted[i], finding, record.tally, has_same_cases(finding, record));
      if (!how) finding.accepted = baseline_.accepted[i].reason;
    }
    if (how) review.worse.push_back(*how);
  }
  for (const std::size_t i : standing) {
    if (results_[i].status() == Status::unjudged && !met.contains(i))
      review.unjudged.push_back(baseline_.accepted[i].id);
    if (!results_[i].finding) continue;
    const Accepted& entry = baseline_.accepted[i];
    review.still_failing.push_back(entry.id);
    if (!met.contains(i)) review.not_met.push_back(entry.id + ": " + entry.reason);
  }
  review.higher = higher_counts(baseline_.counts, record.tally, flaky_operators);
  for (const HigherCount& each : review.higher) review.worse.push_back(each.phrase);
  review.notes = notes_on(record);
  return review;
}

Baseline Acceptance::updated(const Record& record, bool strict, const std::string& reason) const {
  Baseline next{{},
                baseline_.coverage,
                baseline_.counts,
                record.declaration.name,
                record.declaration.version};
  Words covered;
  for (std::size_t i = 0; i < results_.size(); ++i) {
    Accepted entry = baseline_.accepted[i];
    if (results_[i].status() == Status::fixed) continue;
    const auto own = std::ranges::find_if(record.findings, [&](const Finding& finding) {
      const Defect now = defect_of(finding, record.tally);
      return !covered.contains(finding.id) && is_like(i, finding, record) &&
             (entry.defect ? now.traits == entry.defect->traits
                           : finding.id == entry.id || finding.program == entry.program);
    });
    // An entry stays as it is where it can, so that the file's history shows only real changes.
    if (own != record.findings.end()) {
      covered.insert(own->id);
      if (!entry.defect || worsening_of_its_case(i) || worsening(entry, *own, record.tally, true))
        entry = entry_for(*own, record.tally, entry.reason);
    } else if (results_[i].finding && (!entry.defect || worsening_of_its_case(i))) {
      entry = entry_for(*results_[i].finding, {}, entry.reason);
    }
    next.accepted.push_back(std::move(entry));
  }
  for (const Finding& finding : record.findings) {
    if (covered.contains(finding.id) || !finding.is_grave(strict)) continue;
    const auto former = std::ranges::find(baseline_.accepted, finding.id, &Accepted::id);
    next.accepted.push_back(entry_for(
        finding, record.tally,
        finding.accepted.value_or(former == baseline_.accepted.end() ? reason : former->reason)));
  }
  std::ranges::stable_sort(next.accepted, {}, &Accepted::id);
  return next;
}

}  // namespace assay::fuzz
