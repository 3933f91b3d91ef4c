#include "assay/reports/terminal.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "assay/core/notation.hpp"
#include "assay/oracles/comparison.hpp"
#include "assay/properties/laws/catalogue.hpp"
#include "assay/reports/declaration.hpp"

namespace assay::reports {
namespace {

using Rows = std::vector<std::pair<std::string, std::string>>;

constexpr std::size_t widest_line = 240;

std::string clipped(const std::string& line) {
  return line.size() <= widest_line ? line : line.substr(0, widest_line) + " ...";
}

std::string element_name(const fuzz::Failure& failure) {
  const oracles::Mismatch& at = *failure.judgement.mismatch;
  Shape index = at.shape;
  auto rest = static_cast<std::int64_t>(at.element);
  for (std::size_t axis = index.size(); axis-- > 0; rest /= at.shape[axis])
    index[axis] = rest % at.shape[axis];
  return failure.program.steps[failure.step].results[at.result] +
         (index.empty() ? "" : shape_text(index));
}

/// The place of the failure, the truth, and what each implementation gave.
Rows evidence(const fuzz::Finding& finding) {
  const fuzz::Failure& failure = finding.failure;
  Rows rows;
  if (failure.law_case) {
    const auto law =
        std::ranges::find(properties::laws(), failure.law_case->law(), &properties::Law::name);
    if (law != properties::laws().end()) rows.emplace_back("it breaks", law->statement);
  } else if (const auto& at = failure.judgement.mismatch) {
    rows = {{"at", fmt::format("{}, {} ({} in all)", element_name(failure),
                               failure.judgement.reason, at->count)},
            {"true", truth_text(*at)},
            {"allowance", allowance_text(*at)}};
  } else {
    rows = {{"at", step_text(failure.program.steps[failure.step])}};
  }
  for (const auto& [backend, text] : finding.answers)
    rows.emplace_back(one_line(backend), one_line(text));
  return rows;
}

std::string finding_block(const Summary& summary, std::size_t side, const fuzz::Finding& finding) {
  std::string text = fmt::format("{}: {}", name(finding.verdict()), finding.id);
  text += finding.hits > 1 ? fmt::format(" ({} cases)\n", finding.hits) : "\n";
  std::istringstream program(finding.failure.text());
  for (std::string line; std::getline(program, line);) text += "    " + clipped(line) + "\n";
  Rows rows = evidence(finding);
  rows.emplace_back("replay", summary.replay_command(side, finding));
  for (const auto& [label, value] : rows) text += fmt::format("  {:<11} {}\n", label, value);
  return text + "\n";
}

std::string declaration_text(const oracles::Declaration& backend) {
  const std::vector<std::string> conventions = convention_phrases(backend);
  std::string text =
      conventions.empty() ? "" : fmt::format("  declares that {}\n", fmt::join(conventions, "; "));
  for (const std::string& phrase : exclusion_phrases(backend))
    text += clipped("  excludes " + phrase) + "\n";
  return text;
}

std::string labels_text(const fuzz::Tally& tally) {
  std::int64_t total = 0;
  for (const auto& [label, count] : tally.labels) total += count;
  std::string text;
  for (const auto& [label, count] : tally.labels) {
    text += fmt::format("  {}: {} ({:.1f}%)\n", label, count,
                        100.0 * static_cast<double>(count) / static_cast<double>(total));
  }
  return text;
}

std::string unsupported_text(const fuzz::Tally& tally) {
  std::vector<std::pair<std::string, std::int64_t>> reasons(tally.unsupported.begin(),
                                                            tally.unsupported.end());
  std::ranges::stable_sort(reasons, std::greater{}, &std::pair<std::string, std::int64_t>::second);
  std::string text;
  for (std::size_t i = 0; i < std::min<std::size_t>(reasons.size(), 3); ++i) {
    text += clipped(fmt::format("  unsupported, {} times: {}", reasons[i].second,
                                one_line(reasons[i].first))) +
            "\n";
  }
  return reasons.size() > 3 ? text + fmt::format("  and {} other reasons, which --json lists\n",
                                                 reasons.size() - 3)
                            : text;
}

std::string law_counts_text(const fuzz::Tally& tally) {
  if (tally.laws.empty()) return "";
  std::int64_t cases = 0;
  std::vector<std::string_view> never_decided;
  for (const auto& [law, counts] : tally.laws) {
    cases += counts.total();
    if (counts.decided() == 0) never_decided.push_back(law);
  }
  std::string text = fmt::format("  laws: {} of the cases, on {} laws", cases, tally.laws.size());
  if (!never_decided.empty())
    text += fmt::format("; never decided: {}", fmt::join(never_decided, ", "));
  return clipped(text) + "\n";
}

std::string counts_text(const fuzz::Record& record) {
  const fuzz::Tally& tally = record.tally;
  std::vector<std::string> counts;
  for (const Verdict verdict : all_verdicts) {
    const bool always_shown = !is_finding(verdict);
    if (always_shown || tally.verdicts[verdict] > 0)
      counts.push_back(fmt::format("{} {}", tally.verdicts[verdict], name(verdict)));
  }
  if (tally.not_reached > 0) counts.push_back(fmt::format("{} not reached", tally.not_reached));
  return fmt::format("{} ({}): {} cases, {} findings\n  steps: {}\n",
                     one_line(record.declaration.name), one_line(record.declaration.version),
                     tally.cases, record.findings.size(), fmt::join(counts, ", ")) +
         law_counts_text(tally) + labels_text(tally) + declaration_text(record.declaration) +
         unsupported_text(tally);
}

std::string outputs_text(const FileOutputs& file) {
  Program shown;
  for (const auto& [output, literal] : file.outputs)
    shown.inputs.push_back({output, literal.dense()});
  std::string text = one_line(file.file) + "\n";
  std::istringstream lines(program_text(shown));
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with("return")) text += "    " + clipped(line) + "\n";
  }
  return text + "\n";
}

std::string closing_line(const Summary& summary) {
  const bool only_fragile = !summary.outcome.records.front().findings.empty();
  switch (summary.exit_status()) {
    case 0:
      return only_fragile ? "Only fragile findings, which fail under --strict." : "No finding.";
    case 1: return "Failed.";
    default: return "Nothing could be decided, which is not a pass.";
  }
}

}  // namespace

std::string truth_text(const oracles::Mismatch& mismatch) {
  const auto& value = mismatch.truth.value;
  if (!is_inexact(mismatch.dtype) || mismatch.truth.moved)
    return element_text(mismatch.dtype, mismatch.truth.nearest(mismatch.dtype));
  const int digits = part_dtype(mismatch.dtype) == DType::f64 ? 18 : 10;
  const auto part = [&](long double x) {
    return std::isnan(x) ? std::string("nan") : fmt::format("{:.{}g}", x, digits);
  };
  if (!is_complex(mismatch.dtype)) return part(value.real());
  return fmt::format("{}{}{}j", part(value.real()), part(value.imag()).starts_with('-') ? "" : "+",
                     part(value.imag()));
}

std::string allowance_text(const oracles::Mismatch& mismatch) {
  const reference::TrueElement& truth = mismatch.truth;
  if (truth.allowance() == 0) return "none: the result is exact";
  const long double radii =
      (oracles::distance(truth, mismatch.actual) - truth.slack) / truth.radius;
  const std::string free =
      truth.slack > 0 ? fmt::format(", of which {:.3g} is a free choice", truth.slack) : "";
  const std::string out =
      std::isfinite(radii)
          ? fmt::format(" ({} radii; the result is {:.3g} out)", reference::radii_allowed, radii)
          : "";
  return fmt::format("{:.3g}{}{}", truth.allowance(), free, out);
}

std::string terminal_report(const Summary& summary) {
  const std::vector<fuzz::Record>& records = summary.outcome.records;
  std::string text;
  for (const FileOutputs& file : summary.files) text += outputs_text(file);
  for (const fuzz::Finding& finding : records.front().findings)
    text += finding_block(summary, 0, finding);
  if (records.size() > 1 && !records[1].findings.empty()) {
    text += fmt::format("Findings in the oracle, {}, which do not change the exit status:\n",
                        one_line(records[1].declaration.name));
    for (const fuzz::Finding& finding : records[1].findings)
      text += "  " + summary.replay_command(1, finding) + "\n";
    text += "\n";
  }
  for (const fuzz::Record& record : records) text += counts_text(record);
  if (summary.outcome.not_generated > 0) {
    text += fmt::format("{} cases were not generated: the filters left nothing to draw.\n",
                        summary.outcome.not_generated);
  }
  return text + fmt::format("Seed {}, {:.1f} s. {}\n", summary.seed,
                            summary.outcome.elapsed.count(), closing_line(summary));
}

std::string progress_line(const fuzz::Outcome& outcome, std::size_t findings) {
  const fuzz::Tally& tally = outcome.records.front().tally;
  return fmt::format("{:.0f} s: {} cases, {} findings; steps: {} ok, {} undecided, {} unsupported",
                     outcome.elapsed.count(), tally.cases, findings, tally.verdicts[Verdict::ok],
                     tally.verdicts[Verdict::undecided], tally.verdicts[Verdict::unsupported]);
}

std::string case_file_text(const fuzz::Finding& finding, const oracles::Declaration& backend) {
  Rows rows{{"finding", finding.id},
            {"verdict", fmt::format("{} on {} ({})", name(finding.verdict()),
                                    one_line(backend.name), one_line(backend.version))}};
  for (auto& row : evidence(finding)) rows.push_back(std::move(row));
  std::string text = fmt::format("# assay case, format {}\n", case_format_version);
  for (const auto& [label, value] : rows) text += fmt::format("# {}: {}\n", label, value);
  return text + finding.failure.text();
}

}  // namespace assay::reports
