#include "assay/reports/terminal.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <sstream>

#include "assay/core/notation.hpp"
#include "assay/fuzz/causes/profile.hpp"
#include "assay/reports/brief.hpp"
#include "assay/reports/declaration.hpp"
#include "assay/reports/phrases.hpp"

namespace assay::reports {
namespace {

std::string indented(const std::string& program) {
  std::string text;
  std::istringstream lines(program);
  for (std::string line; std::getline(lines, line);)
    text += "    " + clipped(one_line(line)) + "\n";
  return text;
}

std::string finding_block(const Summary& summary, const fuzz::Finding& finding) {
  std::string text = heading(summary, 0, finding) + "\n" + indented(finding.program);
  Rows rows = evidence(finding);
  if (!finding.cause.empty()) rows.emplace_back("harm", fuzz::harm_of(finding));
  if (!finding.case_file.empty())
    rows.emplace_back("replay", one_line(summary.replay_command(0, finding)));
  for (const auto& [label, value] : rows) text += fmt::format("  {:<11} {}\n", label, value);
  return text + "\n";
}

std::string list_text(const std::string& title, const std::vector<std::string>& items) {
  std::string text;
  for (const std::string& item : items) text += "  " + one_line(item) + "\n";
  return items.empty() ? "" : title + ":\n" + text + "\n";
}

std::string declaration_text(const oracles::Declaration& backend, bool was_searched) {
  const std::vector<std::string> conventions = convention_phrases(backend);
  std::string text =
      conventions.empty() ? "" : fmt::format("  declares that {}\n", fmt::join(conventions, "; "));
  if (!was_searched) return text;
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

std::string reasons_text(const fuzz::Tally& tally) {
  std::string text;
  for (const std::string& line : reason_lines(tally, 3)) text += clipped("  " + line) + "\n";
  return text;
}

std::string law_counts_text(const fuzz::Tally& tally) {
  if (tally.laws.empty()) return "";
  std::int64_t cases = 0;
  std::vector<std::string_view> never_decided;
  for (const auto& [law, counts] : tally.laws) {
    cases += counts.total();
    if (counts.decided() == 0) never_decided.push_back(law);
  }
  std::string text =
      fmt::format("  laws: {} of the cases, on {}", cases, counted(std::ssize(tally.laws), "law"));
  if (!never_decided.empty())
    text += fmt::format("; never decided: {}", fmt::join(never_decided, ", "));
  return clipped(text) + "\n";
}

std::string counts_text(const fuzz::Record& record, bool was_searched) {
  const fuzz::Tally& tally = record.tally;
  return fmt::format("{}\n  {}\n", record_text(record), verdicts_text(record)) +
         law_counts_text(tally) + labels_text(tally) +
         declaration_text(record.declaration, was_searched && !is_kernel(record)) +
         reasons_text(tally);
}

std::string worst_errors_text(const std::vector<fuzz::WorstError>& all) {
  if (all.empty()) return "";
  std::vector<std::string> ops, dtypes;
  for (const fuzz::WorstError& each : all) {
    if (std::ranges::count(ops, each.op) == 0) ops.push_back(each.op);
    if (std::ranges::count(dtypes, each.dtype) == 0) dtypes.push_back(each.dtype);
  }
  std::string text =
      fmt::format("The worst error on any value, in ulps. A ! marks a finding.\n{:14}{:>10}\n", "",
                  fmt::join(dtypes, ""));
  for (const std::string& op : ops) {
    text += fmt::format("{:14}", op);
    for (const std::string& dtype : dtypes) {
      const auto cell = std::ranges::find_if(
          all, [&](const fuzz::WorstError& each) { return each.op == op && each.dtype == dtype; });
      text += fmt::format(
          "{:>10}", cell == all.end()
                        ? ""
                        : (is_finding(cell->verdict) ? "! " : "") +
                              (cell->values == 0
                                   ? "-"
                                   : fmt::format("{:.4g}", std::round(100 * cell->ulps) / 100)));
    }
    text += '\n';
  }
  return text + '\n';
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

}  // namespace

std::string terminal_report(const Summary& summary) {
  std::string text = worst_errors_text(summary.worst_errors);
  if (!summary.shows_all) return text + brief_report(summary);
  const std::vector<fuzz::Record>& records = summary.outcome.records;
  for (const FileOutputs& file : summary.files) text += outputs_text(file);
  for (const fuzz::Finding& finding : records.front().findings) {
    if (is_outstanding(finding)) text += finding_block(summary, finding);
  }
  for (const auto& [title, items, fails] : remarks(summary)) text += list_text(title, items);
  if (records.size() > 1) {
    std::vector<std::string> replays;
    for (const fuzz::Finding& finding : records[1].findings) {
      if (finding.is_open()) replays.push_back(summary.replay_command(1, finding));
    }
    text += list_text(fmt::format("Findings in the oracle, {}, which do not change the exit status",
                                  one_line(records[1].declaration.name)),
                      replays);
  }
  for (const fuzz::Record& record : records) text += counts_text(record, summary.files.empty());
  if (summary.outcome.not_generated > 0) {
    text += fmt::format("{} cases were not generated: the filters left nothing to draw.\n",
                        summary.outcome.not_generated);
  }
  return text + fmt::format("Seed {}, {:.1f} s. {}\n", summary.seed,
                            summary.outcome.elapsed.count(), conclusion(summary));
}

std::string progress_line(const fuzz::Outcome& outcome, std::int64_t findings) {
  const fuzz::Record& subject = outcome.records.front();
  const fuzz::Counts& verdicts = subject.tally.verdicts;
  std::string shrinking;
  for (const std::string& id : outcome.being_shrunk)
    shrinking += (shrinking.empty() ? "; shrinking " : ", ") + id;
  return fmt::format(
      "{:.0f} s: {}, {}; {}{}", outcome.elapsed.count(),
      counted(subject.tally.cases, unit_of(subject)), counted(findings, "finding"),
      is_kernel(subject)
          ? verdicts_text(subject)
          : fmt::format("steps: {} ok, {} undecided, {} unsupported", verdicts[Verdict::ok],
                        verdicts[Verdict::undecided], verdicts[Verdict::unsupported]),
      shrinking);
}

std::string sighting_line(const fuzz::Finding& finding) {
  return fmt::format("found {}{}: {}", one_line(finding.id), finding.known ? " (known defect)" : "",
                     fuzz::harm_of(finding));
}

std::string case_file_text(const fuzz::Finding& finding) {
  const fuzz::Origin& origin = finding.origin;
  Rows rows{{"finding", one_line(finding.id)},
            {"verdict", one_line(fmt::format("{} on {} ({})", name(finding.verdict), origin.backend,
                                             origin.backend_version))}};
  for (auto& row : evidence(finding)) rows.push_back(std::move(row));
  rows.emplace_back("found with", origin_text(origin));
  std::string text = fmt::format("# assay case, format {}\n", case_format_version);
  for (const auto& [label, value] : rows) text += fmt::format("# {}: {}\n", label, value);
  return text + finding.program;
}

}  // namespace assay::reports
