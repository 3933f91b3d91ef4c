#include "assay/reports/phrases.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "assay/properties/laws/catalogue.hpp"

namespace assay::reports {
namespace {

using fuzz::Finding;
using fuzz::Status;

std::vector<std::string> ids_with(const fuzz::Record& record, Status status) {
  std::vector<std::string> ids;
  for (const Finding& finding : record.findings) {
    if (finding.status == status) ids.push_back(finding.id);
  }
  return ids;
}

std::vector<std::string> accepted(const fuzz::Record& record) {
  std::vector<std::string> items;
  for (const Finding& finding : record.findings) {
    if (finding.is_open() && finding.accepted)
      items.push_back(finding.id + ": " + *finding.accepted);
  }
  return items;
}

std::vector<std::string> sampled_steps(const fuzz::Tally& tally) {
  std::vector<std::string> lines;
  lines.reserve(tally.sampled.size());
  for (const auto& [op, count] : tally.sampled)
    lines.push_back(fmt::format("{}: {}", op, counted(count, "step")));
  return lines;
}

/// One line, which names the operators that have the most.
std::vector<std::string> open_elements(const fuzz::Tally& tally) {
  constexpr std::size_t most_named = 5;
  if (tally.open_elements.empty()) return {};
  std::vector<std::pair<std::string, std::int64_t>> all(tally.open_elements.begin(),
                                                        tally.open_elements.end());
  std::ranges::stable_sort(all, std::greater{}, [](const auto& each) { return each.second; });
  std::string line;
  std::int64_t rest = 0;
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (i < most_named)
      line += fmt::format("{}{} of {}", i > 0 ? ", " : "", all[i].second, all[i].first);
    else
      rest += all[i].second;
  }
  return {rest > 0 ? fmt::format("{}, and {} of other operators", line, rest) : line};
}

std::vector<std::string> compiled_work(const fuzz::Record& record) {
  if (record.tally.compiled_steps == 0) return {};
  std::vector<std::string> lines{counted(record.tally.compiled_steps, "step") +
                                 ", with further calls of a program left out"};
  if (const auto [decided, all] = record.pair_share(); all > 0) {
    lines.push_back(fmt::format(
        "{} of {} pairs ({}%) of an operator and a kind of reduction, view or cast that reads it",
        decided, all, 100 * decided / all));
  }
  return lines;
}

std::vector<std::string> leaks_of(const fuzz::Tally& tally) {
  if (tally.leaks == 0) return {};
  return {fmt::format("It passed --memory {}, on cases that alone do not, and was started again",
                      counted(tally.leaks, "time"))};
}

bool is_in_a_storage(const Finding& finding) {
  return finding.worst && finding.worst->name.starts_with("storage(");
}

/// Why a run that failed nothing has not passed either.
std::string shortfall(const Summary& summary) {
  const fuzz::Tally& tally = summary.outcome.records.front().tally;
  if (!summary.missing_shards.empty())
    return fmt::format("{} never ran", counted(std::ssize(summary.missing_shards), "shard"));
  if (!summary.inconclusive.empty()) return "It is inconclusive: " + summary.inconclusive;
  if (tally.verdicts.decided() == 0) return "Nothing could be decided";
  if (tally.cases >= summary.min_cases)
    return is_kernel(summary.outcome.records.front()) ? "Trials were left out"
                                                      : "Cases were left out";
  return fmt::format("It judged {} and --min-cases is {}", counted(tally.cases, "case"),
                     summary.min_cases);
}

std::string failure_text(const Summary& summary) {
  std::vector<std::string> parts;
  if (std::ranges::any_of(summary.outcome.records.front().findings,
                          [&](const Finding& each) { return summary.fails(each); }))
    parts.push_back(census_text(summary));
  if (!summary.review.worse.empty())
    parts.emplace_back("what the baseline accepts has become worse");
  if (!summary.lost_coverage.empty()) parts.emplace_back("coverage was lost");
  return fmt::format("{}", fmt::join(parts, "; "));
}

std::string outcome_text(const Summary& summary) {
  const fuzz::Record& subject = summary.outcome.records.front();
  if (summary.exit_status() == 1) return "Failed: " + failure_text(summary) + ".";
  if (summary.exit_status() == 3) return shortfall(summary) + ", which is not a pass.";
  if (finding_count(subject) > 0) return "Only fragile findings, which fail under --strict.";
  if (!accepted(subject).empty()) return "No finding that the baseline lacks.";
  if (2 * summary.never_decided().size() <= subject.scope.size()) return "No finding.";
  return fmt::format("Nothing failed in {}, which says little.",
                     counted(subject.tally.cases, "case"));
}

std::vector<std::string> worker_deaths(const fuzz::Outcome& outcome) {
  std::vector<std::string> items;
  items.reserve(outcome.worker_deaths.size() + 1);
  for (const auto& [cause, count] : outcome.worker_deaths)
    items.push_back(fmt::format("{} of them: {}", count, cause));
  if (outcome.lost_blocks > 0)
    items.push_back(fmt::format("{} of up to {} cases given up",
                                counted(outcome.lost_blocks, "block"), fuzz::block_size));
  return items;
}

}  // namespace

std::vector<Remark> history_remarks(const Summary& summary) {
  const fuzz::Record& subject = summary.outcome.records.front();
  if (!summary.changes)
    return {{"Fixed", ids_with(subject, Status::fixed)},
            {"Found earlier, and could not be judged again", ids_with(subject, Status::unjudged)}};
  const Changes& changes = *summary.changes;
  std::vector<std::string> fresh, unsure = changes.not_met;
  for (const Finding& finding : subject.findings) {
    if (is_new(summary, 0, finding)) fresh.push_back(finding.id);
  }
  std::erase_if(unsure,
                [&](const std::string& id) { return std::ranges::count(changes.failing, id) > 0; });
  return {{"New", fresh},
          {"Fixed", changes.fixed},
          {"Not met, though a replay still fails", changes.failing},
          {"Not met, and no replay could tell", unsure},
          {"Why nothing was replayed",
           changes.obstacle ? std::vector{*changes.obstacle} : std::vector<std::string>{}},
          {"With another verdict", changes.altered},
          {"Judged now, and not before", changes.newly_judged},
          {"Judged before, and not now", changes.no_longer_judged}};
}

std::string versions_text(const Finding& finding) {
  return fmt::format("bad from {} to {}",
                     finding.first_bad.empty() ? "the oldest that was tried" : finding.first_bad,
                     finding.last_bad);
}

std::string_view tag_of(const Finding& finding) {
  return finding.profile.symptom == fuzz::Symptom::exception ? "exception" : name(finding.verdict);
}

std::string gist_of(const Finding& finding) {
  if (!finding.mistake.empty()) return finding.mistake;
  if (finding.worst && !finding.answers.empty())
    return fmt::format("{} for {}{}", finding.answers.front().text, finding.worst->truth,
                       is_in_a_storage(finding) ? " in " + finding.worst->name : "");
  const std::size_t start =
      finding.profile.symptom == fuzz::Symptom::exception ? finding.reason.find(": ") + 2 : 0;
  return finding.reason.substr(start, finding.reason.find('\n') - start);
}

std::string marks_text(const Summary& summary, const Finding& finding) {
  if (is_new(summary, 0, finding)) return finding.known ? " (new, of a known defect)" : " (new)";
  return finding.known ? " (known defect)" : "";
}

std::string heading(const Summary& summary, std::size_t side, const Finding& finding) {
  std::vector<std::string> notes = standing_of(summary, side, finding);
  if (const std::int64_t hits = summary.hits(side, finding); hits > 1)
    notes.insert(notes.begin(), "met in " + counted(hits, unit_of(summary.outcome.records[side])));
  if (finding.status == Status::flaky && finding.rate)
    notes.back() += fmt::format(": it failed {} of {}", finding.rate->failures,
                                counted(finding.rate->runs, "replay"));
  return fmt::format("{}: {}", tag_of(finding), one_line(finding.id)) +
         (notes.empty() ? "" : fmt::format(" ({})", fmt::join(notes, ", ")));
}

Rows evidence(const Finding& finding) {
  Rows rows;
  if (!finding.law.empty()) {
    const auto law = std::ranges::find(properties::laws(), finding.law, &properties::Law::name);
    if (law != properties::laws().end()) rows.emplace_back("it breaks", law->statement);
  } else if (const auto& at = finding.worst) {
    rows = {{"at", fmt::format("{}, {}", at->name, finding.reason) +
                       (finding.is_trial() ? "" : fmt::format(" ({} in all)", at->count))},
            {"true", at->truth},
            {"allowance", at->allowance_text}};
  } else {
    rows = {{"at", finding.step_text}};
  }
  for (const auto& [backend, text] : finding.answers) rows.emplace_back(backend, text);
  if (is_in_a_storage(finding))
    rows.emplace_back("storage", fmt::format("all the memory under {}. A gap between its elements "
                                             "must keep what it held",
                                             finding.worst->left_in));
  if (finding.worst && !finding.worst->error_text.empty())
    rows.emplace_back("error", finding.worst->error_text);
  if (!finding.mistake.empty()) rows.emplace_back("as if", finding.mistake);
  if (finding.ordinary && finding.ordinary->runs > 0)
    rows.emplace_back("how often",
                      fmt::format("{} of {} with ordinary values", finding.ordinary->failures,
                                  counted(finding.ordinary->runs, "run")));
  if (!finding.last_bad.empty()) rows.emplace_back("versions", versions_text(finding));
  if (const auto& known = finding.known)
    rows.emplace_back(
        "known",
        fmt::format("{} (seen on {}; {})", known->summary, fmt::join(known->versions, ", "),
                    known->thread.empty() ? "no upstream thread" : known->thread));
  for (const auto& [label, text] : finding.notes) {
    rows.emplace(
        label == "layer" ? rows.begin() : rows.end(), label,
        label == "layer" && text.empty() ? "the model's own code, and none of its layers" : text);
  }
  if (finding.is_internal)
    rows.emplace_back("public", "it does not show through Python's function, only through ATen's");
  if (finding.script_reproduces == false)
    rows.emplace_back("script", fuzz::is_libtorch(finding.origin.backend)
                                    ? "it was run, and does not reproduce this through Python"
                                    : "it was run, and does not reproduce this");
  for (const Finding& relative : finding.related)
    rows.emplace_back("related", relative.case_file.empty() ? relative.id : relative.case_file);
  for (auto& [label, value] : rows)
    std::tie(label, value) = std::pair(one_line(label), one_line(value));
  return rows;
}

std::string origin_text(const fuzz::Origin& origin) {
  return one_line(fmt::format("assay {}, seed {}, a CPU with {}", origin.assay_version, origin.seed,
                              origin.cpu_features));
}

std::vector<Remark> remarks(const Summary& summary) {
  const fuzz::Record& subject = summary.outcome.records.front();
  std::vector<Remark> all{
      {"Accepted by the baseline", accepted(subject)},
      {"Accepted by the baseline, and still failing on its own case", summary.review.not_met},
      {"In the baseline, and now fixed", summary.review.fixed},
      {"In the baseline, and not judged here", summary.review.unjudged},
      {"Worse than the baseline has it", summary.review.worse, true},
      {"About this check", summary.notes},
      {"Too large to judge whole, so a sample of the elements was judged",
       sampled_steps(subject.tally)},
      {"Elements that were not decided, in steps that are ok", open_elements(subject.tally)},
      {"Compiled and decided", compiled_work(subject)},
      {"Nodes that were not judged", summary.unjudged_nodes},
      {"About the baseline", summary.review.notes},
      {"Shards that never ran", summary.missing_shards, true},
      {"The back end seems to leak memory", leaks_of(subject.tally)},
      {"Lost coverage", summary.lost_coverage, true},
      {"Workers were replaced, and their cases run again", worker_deaths(summary.outcome)}};
  const std::vector<Remark> history = history_remarks(summary);
  all.insert(all.begin(), history.begin(), history.end());
  std::erase_if(all, [](const Remark& remark) { return remark.items.empty(); });
  return all;
}

std::vector<std::string> reason_lines(const fuzz::Tally& tally, std::size_t most) {
  std::vector<std::string> lines;
  for (const auto& [verdict, counts] :
       {std::pair("undecided", &tally.undecided), {"unsupported", &tally.unsupported}}) {
    std::vector<std::pair<std::string, std::int64_t>> reasons(counts->begin(), counts->end());
    std::ranges::stable_sort(reasons, std::greater{},
                             &std::pair<std::string, std::int64_t>::second);
    // A crash is shown however rare it is.
    const auto shown = std::stable_partition(
        reasons.begin() + static_cast<std::ptrdiff_t>(std::min(most, reasons.size())),
        reasons.end(),
        [](const auto& entry) { return entry.first.ends_with("the back end crashed"); });
    for (const auto& [reason, count] : std::span(reasons.begin(), shown))
      lines.push_back(fmt::format("{}, {}: {}", verdict, counted(count, "time"), one_line(reason)));
    if (shown != reasons.end())
      lines.push_back(fmt::format("{} for {}, which --json lists", verdict,
                                  counted(reasons.end() - shown, "other reason")));
  }
  return lines;
}

std::string conclusion(const Summary& summary) {
  const fuzz::Record& subject = summary.outcome.records.front();
  const std::string gaps = fmt::format(" {} of {} never decided.", summary.never_decided().size(),
                                       counted(std::ssize(subject.scope), "operator"));
  const auto unmet = summary.changes ? std::ssize(summary.changes->failing) : 0;
  return (summary.interrupted ? "Interrupted. " : "") + outcome_text(summary) +
         (unmet > 0 ? fmt::format(" It did not meet {} that a replay still shows.",
                                  counted(unmet, "earlier finding"))
                    : "") +
         (subject.scope.empty() ? "" : gaps);
}

}  // namespace assay::reports
