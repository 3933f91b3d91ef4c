#include "assay/reports/markdown.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <sstream>

#include "assay/fuzz/causes/profile.hpp"
#include "assay/reports/phrases.hpp"
#include "assay/reports/scripts.hpp"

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

std::string cause_section(const Summary& summary, fuzz::Cause cause) {
  const fuzz::Finding& finding = cause.front();
  std::string body;
  std::istringstream lines(finding.program);
  std::string line;
  for (int count = 0; count < most_lines && std::getline(lines, line); ++count)
    body += clipped(one_line(line)) + "\n";
  body += lines.peek() == EOF ? "\n" : "...\n\n";
  for (const auto& [label, value] : evidence(finding))
    body += clipped(fmt::format("{:<11} {}", label, value), 1000) + "\n";
  body += fmt::format("{:<11} {}\n", "harm", fuzz::harm_of(finding));
  for (const fuzz::Finding& other :
       cause.subspan(1, std::min<std::size_t>(cause.size() - 1, most_lines)))
    body += fmt::format("{:<11} {}\n", "also", one_line(other.id));
  body += fmt::format("{:<11} {}\n", "replay", one_line(summary.replay_command(0, finding)));
  return fmt::format("\n### {0}\n\n{1}text\n{2}{1}\n", code(heading(summary, 0, finding)),
                     fence_for(body, 3), body);
}

}  // namespace

std::string bug_report(const fuzz::Finding& finding) {
  const fuzz::Origin& origin = finding.origin;
  // The evidence stands below, and need not open the script too.
  std::string script = finding.has_c() ? c_program(finding) : python_script(finding);
  while (script.starts_with(finding.has_c() ? '/' : '#')) script.erase(0, script.find('\n') + 1);
  const char* language = script.empty() ? "text" : finding.has_c() ? "c" : "python";
  if (script.empty()) script = finding.program;
  std::string text =
      fmt::format("# {0}{1}: {2}\n\n## To reproduce\n\n{3}{5}\n{4}{3}\n\n## Expected and got\n\n",
                  code(finding.op), finding.mode == "value" ? "" : " in " + code(finding.mode),
                  fuzz::harm_of(finding), fence_for(script, 3), script, language);
  if (const auto& at = finding.worst) {
    text += fmt::format("- Expected: {} is {}, to within {}\n- Got: {}{}\n", code(at->name),
                        code(at->truth), code(fmt::format("{:.3g}", at->allowance)),
                        code(finding.answers.front().text),
                        at->error_text.empty() ? "" : ", " + at->error_text);
  } else {
    text += fmt::format("- Expected: {}\n- Got: {}\n",
                        finding.true_types.empty()
                            ? "an error, since the call is invalid"
                            : code(fmt::format("{}", fmt::join(finding.true_types, ", "))),
                        code(finding.reason));
  }
  if (!finding.mistake.empty())
    text += fmt::format("- It is the answer that comes if {}.\n", finding.mistake);
  if (finding.known && !finding.known->thread.empty())
    text += fmt::format("- It may be the same as {}\n", finding.known->thread);
  return text + fmt::format("\n## Versions\n\n- {}\n- A CPU with {}\n- Found with assay {}\n",
                            code(origin.backend + " " + origin.backend_version),
                            code(origin.cpu_features), origin.assay_version);
}

std::string markdown_report(const Summary& summary) {
  const fuzz::Record& subject = summary.outcome.records.front();
  std::string text =
      fmt::format("## assay on {}\n\n**{}** {} in {:.0f} s, with seed {}; {}.\n",
                  code(subject.declaration.name + " " + subject.declaration.version),
                  conclusion(summary), counted(subject.tally.cases, unit_of(subject)),
                  summary.outcome.elapsed.count(), summary.seed, verdicts_text(subject));
  for (const std::string& line : reason_lines(subject.tally, 5)) text += "\n- " + code(line);
  text += "\n";
  const std::vector<fuzz::Cause> causes = open_causes(subject);
  for (const fuzz::Cause cause :
       std::span(causes).first(std::min(std::ssize(causes), most_findings)))
    text += cause_section(summary, cause);
  if (std::ssize(causes) > most_findings)
    text += fmt::format("\nAnd {}, which `--json` and `--html` list.\n",
                        counted(std::ssize(causes) - most_findings, "more cause"));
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
