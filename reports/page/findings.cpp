#include <fmt/format.h>

#include <algorithm>

#include "assay/reports/page/sections.hpp"
#include "assay/reports/phrases.hpp"
#include "assay/reports/scripts.hpp"

namespace assay::reports::page {
namespace {

using fuzz::Finding;

constexpr std::array facets{"verdict", "status", "op", "mode", "dtype", "backend"};

std::array<std::string, facets.size()> facets_of(const Summary& summary, std::size_t side,
                                                 const Finding& finding) {
  return {std::string(name(finding.verdict)),
          finding.accepted ? "accepted" : std::string(name(finding.status)),
          finding.law.empty() ? finding.op : finding.law,
          finding.mode,
          finding.dtype,
          summary.outcome.records[side].declaration.name};
}

std::string value_table(const Finding& finding) {
  if (finding.table.empty()) return "";
  std::string html = "<table class='values'><tr><th>element<th>reference<th>allowance";
  for (const fuzz::Answer& answer : finding.answers) html += "<th>" + markup_text(answer.backend);
  for (const auto& [element, truth, allowance, values] : finding.table) {
    html += fmt::format("<tr><th>{}<td>{}<td>{}", markup_text(element), markup_text(truth),
                        markup_text(allowance));
    for (const auto& [text, outside] : values)
      html += (outside ? "<td class='outside'>" : "<td>") + markup_text(text);
  }
  return html + "</table>";
}

std::string script_html(const char* title, const std::string& text) {
  if (text.empty()) return "";
  return fmt::format("<details><summary>{}</summary><pre>{}</pre></details>", title,
                     markup_text(text));
}

std::string finding_html(const Summary& summary, std::size_t side, const Finding& finding) {
  const auto values = facets_of(summary, side, finding);
  std::string html = "<details class='finding'";
  for (std::size_t i = 0; i < facets.size(); ++i)
    html += fmt::format(" data-{}='{}'", facets.at(i), markup_text(values.at(i)));
  html += fmt::format(
      "><summary><span class='tag {0}'>{0}</span><code>{1}</code><small>{2}{3}, {4} "
      "cases</small></summary>"
      "<pre>{5}</pre><dl>",
      values[0], markup_text(finding.id), side > 0 ? "in the oracle, " : "", values[1],
      summary.hits(side, finding), markup_text(finding.program));
  Rows rows = evidence(finding);
  if (finding.accepted) rows.emplace_back("accepted", *finding.accepted);
  const fuzz::Origin& origin = finding.origin;
  rows.emplace_back("first seen",
                    fmt::format("{}, on {} {}; {}", date_text(origin.time), origin.backend,
                                origin.backend_version, origin_text(origin)));
  rows.emplace_back("replay", summary.replay_command(side, finding));
  for (const auto& [label, value] : rows)
    html += fmt::format("<dt>{}<dd>{}", markup_text(label), markup_text(value));
  return html + "</dl>" + value_table(finding) +
         script_html("As a Python script", python_script(finding)) +
         script_html("As libtorch C++", libtorch_program(finding)) + "</details>\n";
}

}  // namespace

std::string findings_section(const Summary& summary) {
  std::array<std::set<std::string>, facets.size()> choices;
  std::string list;
  for (std::size_t side = 0; side < summary.outcome.records.size(); ++side) {
    std::vector<Finding> findings = summary.outcome.records[side].findings;
    std::ranges::stable_sort(findings, {}, [&](const Finding& each) {
      return std::pair(!summary.fails(each), each.status);
    });
    for (const Finding& finding : findings) {
      list += finding_html(summary, side, finding);
      const auto values = facets_of(summary, side, finding);
      for (std::size_t i = 0; i < facets.size(); ++i) choices.at(i).insert(values.at(i));
    }
  }
  if (list.empty()) return "<h2 id='findings'>Findings</h2><p>There are none.</p>";
  std::string html =
      "<h2 id='findings'>Findings</h2><div id='filters'><input type='search' placeholder='Search' "
      "aria-label='Search'>";
  for (std::size_t i = 0; i < facets.size(); ++i) {
    html +=
        fmt::format("<select name='{0}' aria-label='{0}'><option value=''>any {0}", facets.at(i));
    choices.at(i).erase("");
    for (const std::string& choice : choices.at(i))
      html += fmt::format("<option value='{0}'>{0}", markup_text(choice));
    html += "</select>";
  }
  return html + "<output></output></div><div id='list'>" + list + "</div>";
}

}  // namespace assay::reports::page
