#include "assay/reports/brief.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "assay/fuzz/causes/profile.hpp"
#include "assay/reports/excerpt.hpp"
#include "assay/reports/phrases.hpp"

namespace assay::reports {
namespace {

constexpr std::size_t causes_in_full = 5, causes_in_a_line = 20;
/// For the case and the evidence of one cause, and for all remarks.
constexpr std::size_t lines_of_a_cause = 17, lines_of_remarks = 16;

std::string first_of(const std::vector<std::string>& items, std::size_t count) {
  const std::size_t shown = std::min(items.size(), count);
  return clipped(one_line(fmt::format("{}", fmt::join(std::span(items).first(shown), "; ")))) +
         (shown < items.size() ? fmt::format("; and {} more", items.size() - shown) : "");
}

std::vector<std::string> other_ids(fuzz::Cause cause) {
  std::vector<std::string> ids;
  for (const fuzz::Finding& finding : cause.subspan(1)) ids.push_back(finding.id);
  for (const fuzz::Finding& finding : cause) {
    for (const fuzz::Finding& relative : finding.related) ids.push_back(relative.id);
  }
  return ids;
}

std::string cause_block(const Summary& summary, std::size_t side, fuzz::Cause cause) {
  const fuzz::Finding& finding = cause.front();
  Rows rows = evidence(finding);
  std::erase_if(rows, [](const auto& row) { return row.first == "related"; });
  rows.insert(rows.begin(), {"harm", fuzz::harm_of(finding)});
  if (const auto others = other_ids(cause); !others.empty())
    rows.emplace_back("also", first_of(others, 3));
  rows.resize(std::min(rows.size(), lines_of_a_cause - 4));
  for (auto& [label, value] : rows) value = clipped(value, 600);
  if (!finding.case_file.empty())
    rows.emplace_back("replay", one_line(summary.replay_command(side, finding)));
  const std::vector<std::string_view> lines = lines_of(finding.program);
  const std::size_t room = lines_of_a_cause - rows.size();
  std::string text = heading(summary, side, finding) + "\n";
  for (std::size_t line = 0; line < std::min(lines.size(), room); ++line)
    text += "    " +
            (line + 1 == room && lines.size() > room ? "..." : clipped(one_line(lines[line]))) +
            "\n";
  for (const auto& [label, value] : rows) text += fmt::format("  {:<11} {}\n", label, value);
  return text + "\n";
}

std::string cause_line(const Summary& summary, fuzz::Cause cause) {
  const fuzz::Finding& finding = cause.front();
  return fmt::format("  {:<9} {}{}{}: {}\n", tag_of(finding), clipped(one_line(finding.id), 70),
                     cause.size() > 1 ? fmt::format(" and {} more", cause.size() - 1) : "",
                     marks_text(summary, finding), clipped(one_line(gist_of(finding)), 70));
}

std::string rest_text(std::span<const fuzz::Cause> rest) {
  std::map<std::string_view, std::int64_t> counts;
  for (const fuzz::Cause cause : rest) ++counts[tag_of(cause.front())];
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [tag, count] : counts) parts.push_back(fmt::format("{} {}", count, tag));
  return fmt::format("And {}: {}. --all prints every finding.\n\n",
                     counted(std::ssize(rest), "more cause"), fmt::join(parts, ", "));
}

std::string causes_text(const Summary& summary) {
  const std::vector<fuzz::Cause> causes = open_causes(summary.outcome.records.front());
  const std::size_t full = std::min(causes.size(), causes_in_full),
                    listed = std::min(causes.size(), full + causes_in_a_line);
  std::string text;
  for (std::size_t place = 0; place < listed; ++place)
    text +=
        place < full ? cause_block(summary, 0, causes[place]) : cause_line(summary, causes[place]);
  return text + (listed < causes.size() ? rest_text(std::span(causes).subspan(listed))
                 : listed > full        ? "\n"
                                        : "");
}

/// One is shown only if the back end under test leaves room.
std::string oracle_text(const Summary& summary) {
  if (summary.outcome.records.size() < 2) return "";
  const fuzz::Record& oracle = summary.outcome.records[1];
  const std::vector<fuzz::Cause> causes = open_causes(oracle);
  if (causes.empty()) return "";
  const bool has_room = summary.exit_status() != 1;
  return fmt::format(
             "The oracle, {}, has {} with {}. They do not change the exit status, and --all lists "
             "them.{}\n\n",
             one_line(oracle.declaration.name), counted(finding_count(oracle), "finding"),
             counted(std::ssize(causes), "cause"), has_room ? " The gravest:" : "") +
         (has_room ? cause_block(summary, 1, causes.front()) : "");
}

/// What fails the run comes first, and gets a line for each of its first items.
std::string remarks_text(const Summary& summary) {
  std::vector<Remark> all = remarks(summary);
  std::ranges::stable_partition(all, &Remark::fails);
  std::vector<std::string> lines;
  for (const auto& [title, items, fails] : all) {
    const std::size_t apart = fails ? std::min<std::size_t>(items.size() - 1, 2) : 0;
    for (std::size_t item = 0; item < apart; ++item)
      lines.push_back(title + ": " + first_of({items[item]}, 1));
    lines.push_back(
        title + ": " +
        first_of({items.begin() + static_cast<std::ptrdiff_t>(apart), items.end()}, fails ? 1 : 3));
  }
  lines.resize(std::min(lines.size(), lines_of_remarks));
  return lines.empty() ? "" : fmt::format("{}\n\n", fmt::join(lines, "\n"));
}

}  // namespace

std::string brief_report(const Summary& summary) {
  const fuzz::Record& subject = summary.outcome.records.front();
  const std::vector<fuzz::Cause> causes = open_causes(subject);
  // A run that passes has only fragile findings, which get a line each.
  std::string text;
  if (summary.exit_status() == 1 || summary.outcome.records.size() < 2) {
    text = causes_text(summary);
  } else if (!causes.empty()) {
    for (const fuzz::Cause cause : std::span(causes).first(std::min<std::size_t>(causes.size(), 3)))
      text += cause_line(summary, cause);
    text += causes.size() > 3 ? rest_text(std::span(causes).subspan(3)) : "\n";
  }
  text += oracle_text(summary) + remarks_text(summary);
  if (summary.exit_status() == 1) text = conclusion(summary) + "\n\n" + text;
  for (const fuzz::Record& record : summary.outcome.records)
    text += record_text(record) + "; " + verdicts_text(record) + "\n";
  const std::vector<std::string> reasons = reason_lines(subject.tally, 2);
  for (const std::string& line : std::span(reasons).first(std::min<std::size_t>(reasons.size(), 7)))
    text += clipped("  " + line) + "\n";
  if (summary.outcome.not_generated > 0)
    text += fmt::format("For {}, the filters left nothing to draw.\n",
                        counted(summary.outcome.not_generated, "case"));
  return text + fmt::format("Seed {}, {:.1f} s. {}\n", summary.seed,
                            summary.outcome.elapsed.count(), conclusion(summary));
}

}  // namespace assay::reports
