#include "assay/mutants/pairs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "assay/fuzz/gate/baseline.hpp"
#include "assay/fuzz/search/search.hpp"
#include "assay/mutants/score.hpp"
#include "assay/mutants/threads.hpp"
#include "assay/properties/laws/catalogue.hpp"

namespace assay::mutants {
namespace {

fuzz::Record gate_record(const fuzz::BackendSet& backend_set, const fuzz::Plan& plan) {
  fuzz::Record record;
  fuzz::Search search(plan, backend_set);
  for (std::int64_t block = 0; block < search.plan().block_count(); ++block) {
    search.run_block(block, 0, std::nullopt, [&](const fuzz::Batch& batch) {
      record.tally += batch.outcome.records.front().tally;
      for (const fuzz::Finding& finding : batch.outcome.records.front().findings)
        fuzz::absorb(record.findings, finding);
    });
  }
  return record;
}

fuzz::Baseline baseline_for(const Mutant& mutant, const fuzz::Plan& plan) {
  const fuzz::Record record = gate_record(mutant.backend_set(), plan);
  fuzz::Baseline baseline = fuzz::Acceptance({}, {}).updated(record, false, "Planted.");
  baseline.counts = fuzz::operator_counts(record.tally);
  return baseline;
}

bool fails_gate(const Mutant& mutant, const fuzz::Baseline& baseline, const fuzz::Plan& plan) {
  const fuzz::BackendSet backend_set = mutant.backend_set();
  std::vector<std::optional<fuzz::Replayed>> replayed;
  for (const fuzz::Replay& request : fuzz::Acceptance::replays_for(baseline))
    replayed.emplace_back(fuzz::replay(backend_set, request, plan.seed));
  fuzz::Record record = gate_record(backend_set, plan);
  const fuzz::Review review = fuzz::Acceptance(baseline, std::move(replayed)).apply(record);
  return !review.worse.empty() ||
         std::ranges::any_of(record.findings, [](const fuzz::Finding& finding) {
           return finding.is_grave(false) && !finding.accepted;
         });
}

Mutant joined(Mutant first, const Mutant& second) {
  if (second.implementation)
    first.beneath = std::exchange(first.implementation, second.implementation);
  if (!second.misread) return first;
  first.misread = [earlier = first.misread, later = second.misread](Literal& x) {
    if (earlier) earlier(x);
    later(x);
  };
  return first;
}

}  // namespace

bool PairReport::passes() const {
  return false_alarms.empty() &&
         100 * std::ranges::count(pairs, true, &Pair::is_caught) >= 98 * std::ssize(pairs);
}

std::string PairReport::text() const {
  std::string text;
  for (const Pair& pair : pairs) {
    if (!pair.is_caught)
      text += fmt::format("missed: {}, with {} accepted\n", pair.added, pair.accepted);
  }
  for (const std::string& name : false_alarms)
    text += fmt::format("false alarm: {} fails under its own baseline\n", name);
  return text + fmt::format(
                    "The gate caught the second fault in {} of {} pairs. In {} more, it misses "
                    "that fault even alone.\n",
                    std::ranges::count(pairs, true, &Pair::is_caught), pairs.size(), left_out);
}

std::string PairReport::json() const {
  nlohmann::json report{
      {"pairs", nlohmann::json::array()}, {"false_alarms", false_alarms}, {"left_out", left_out}};
  for (const Pair& pair : pairs)
    report["pairs"].push_back(
        {{"accepted", pair.accepted}, {"added", pair.added}, {"caught", pair.is_caught}});
  return report.dump(2) + "\n";
}

PairReport score_pairs(const Mutants& faults, const fuzz::Plan& gate) {
  fuzz::Plan laws = gate, alone = gate;
  laws.only_laws = true;
  laws.laws = properties::laws_under("");
  alone.jobs = 1;
  std::vector<PairReport> parts(faults.size());
  for_each_index(faults.size(), gate.jobs, [&](std::size_t i) {
    const Mutant& first = faults[i];
    if (!first.is_operator() || std::ranges::count(faults, first.place, &Mutant::place) < 2) return;
    fuzz::Plan plan = gate;
    plan.scope.operators = {find_signature(first.place)};
    const fuzz::Baseline baseline = baseline_for(first, plan);
    if (fails_gate(first, baseline, plan)) parts[i].false_alarms.push_back(first.name());
    for (const Mutant& second : faults) {
      if (second.place != first.place || &second == &first) continue;
      const Mutant both = joined(first, second);
      // Laws cost far more, so they come only after a miss.
      const bool is_caught =
          fails_gate(both, baseline, plan) || fails_gate(both, baseline_for(first, laws), laws);
      if (is_caught || score({second}, alone).front().finding) {
        parts[i].pairs.push_back({first.name(), second.name(), is_caught});
      } else {
        ++parts[i].left_out;
      }
    }
  });
  PairReport report;
  for (const PairReport& part : parts) {
    report.left_out += part.left_out;
    std::ranges::copy(part.pairs, std::back_inserter(report.pairs));
    std::ranges::copy(part.false_alarms, std::back_inserter(report.false_alarms));
  }
  return report;
}

}  // namespace assay::mutants
