#include "assay/reports/markdown.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "assay/reports/phrases.hpp"

namespace assay::reports {
namespace {

constexpr std::ptrdiff_t most_findings = 100;
constexpr std::size_t most_items = 200;
constexpr int most_lines = 20;

/// Longer than any run of backticks in the text, so that nothing in it ends the code.
std::string fence_for(const std::string& text, std::size_t least) {
  std::string fence(least, '`');
  while (text.find(fence) != std::string::npos) fence += '`';
  return fence;
}

/// Inside code nothing is a link, a tag or a mention.
std::string code(const std::string& text) {
  const std::string line = clipped(one_line(text));
  return fmt::format("{0} {1} {0}", fence_for(line, 1), line);
}

std::string finding_section(const Summary& summary, const fuzz::Finding& finding) {
  std::string body;
  std::istringstream lines(finding.program);
  std::string line;
  for (int count = 0; count < most_lines && std::getline(lines, line); ++count)
    body += clipped(one_line(line)) + "\n";
  body += lines.peek() == EOF ? "\n" : "...\n\n";
  for (const auto& [label, value] : evidence(finding))
    body += clipped(fmt::format("{:<11} {}", label, value), 1000) + "\n";
  body += fmt::format("{:<11} {}\n", "replay", one_line(summary.replay_command(0, finding)));
  return fmt::format("\n### {0}\n\n{1}text\n{2}{1}\n", code(heading(summary, 0, finding)),
                     fence_for(body, 3), body);
}

}  // namespace

std::string markdown_report(const Summary& summary) {
  const fuzz::Record& subject = summary.outcome.records.front();
  std::string text =
      fmt::format("## assay on {}\n\n**{}** {} cases in {:.0f} s, with seed {}. Steps: {}.\n",
                  code(subject.declaration.name + " " + subject.declaration.version),
                  conclusion(summary), subject.tally.cases, summary.outcome.elapsed.count(),
                  summary.seed, steps_text(subject.tally));
  for (const std::string& line : reason_lines(subject.tally, 5)) text += "\n- " + code(line);
  text += "\n";
  std::vector<fuzz::Finding> shown = subject.findings;
  std::erase_if(shown, [](const fuzz::Finding& each) { return !each.is_open() || each.accepted; });
  std::ranges::stable_sort(shown, {}, [&](const fuzz::Finding& each) {
    return std::pair(!summary.fails(each), each.status);
  });
  for (const fuzz::Finding& finding :
       std::span(shown).first(std::min(std::ssize(shown), most_findings)))
    text += finding_section(summary, finding);
  if (std::ssize(shown) > most_findings)
    text += fmt::format("\nAnd {} more findings, which `--json` and `--html` list.\n",
                        std::ssize(shown) - most_findings);
  for (const auto& [title, items, fails] : remarks(summary)) {
    text += fmt::format("\n### {}\n\n", title);
    for (const std::string& item : std::span(items).first(std::min(items.size(), most_items)))
      text += "- " + code(item) + "\n";
    if (items.size() > most_items)
      text += fmt::format("- and {} more\n", items.size() - most_items);
  }
  return text;
}

}  // namespace assay::reports
