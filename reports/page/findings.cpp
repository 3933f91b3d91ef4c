#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "assay/reports/page/sections.hpp"
#include "assay/reports/phrases.hpp"
#include "assay/reports/scripts.hpp"

#include "assay/fuzz/causes/profile.hpp"

namespace assay::reports::page {
namespace {

using fuzz::Finding;
using Choices = std::set<std::string>;

constexpr std::array facets{"verdict", "status", "known", "op", "mode", "dtype", "backend"};

/// A finding may have several values of a facet.
std::array<Choices, facets.size()> facets_of(const Summary& summary, std::size_t side,
                                             const Finding& finding) {
  const fuzz::Profile& profile = finding.profile;
  Choices operators = profile.operators, modes{finding.mode}, dtypes = profile.dtypes;
  operators.insert(finding.law);
  if (profile.order > 0) modes.insert("any derivative");
  if (profile.oddities.contains("mixed dtypes")) dtypes.insert("mixed");
  if (finding.dtype.empty()) dtypes.insert("none");
  return {{{std::string(tag_of(finding))},
           {finding.accepted ? "accepted" : std::string(name(finding.status))},
           {finding.known ? "known" : "not known"},
           operators,
           modes,
           dtypes,
           {summary.outcome.records[side].declaration.name}}};
}

std::string value_table(const Finding& finding) {
  if (finding.table.empty()) return "";
  std::string html =
      "<div class='wide'><table class='values'><tr><th>element<th>reference<th>allowance";
  for (const fuzz::Answer& answer : finding.answers) html += "<th>" + markup_text(answer.backend);
  for (const auto& [element, truth, allowance, values] : finding.table) {
    html += fmt::format("<tr><th>{}<td>{}<td>{}", markup_text(element), markup_text(truth),
                        markup_text(allowance));
    for (const auto& [text, outside] : values)
      html += (outside ? "<td class='outside'>" : "<td>") + markup_text(text);
  }
  return html +
         "</table></div><p class='note'>The allowance is the most that rounding can move a right "
         "answer. Marked values lie outside it.</p>";
}

std::string copyable(const char* what, const std::string& text) {
  return fmt::format(
      "<div class='copyable'><pre>{}</pre><button type='button' aria-label='Copy the "
      "{}'>Copy</button></div>",
      markup_text(text), what);
}

std::string script_html(const char* title, const std::string& text) {
  return text.empty() ? ""
                      : fmt::format("<details><summary>{}</summary>{}</details>", title,
                                    copyable("script", text));
}

std::string finding_html(const Summary& summary, std::size_t side, const Finding& finding) {
  const auto values = facets_of(summary, side, finding);
  std::string html = fmt::format(
      "<details class='finding' data-id='{}' data-side='{}' data-error='{}' data-cases='{}'",
      markup_text(finding.id), side, finding.error, summary.hits(side, finding));
  for (std::size_t i = 0; i < facets.size(); ++i)
    html += fmt::format(" data-{}='{}'", facets.at(i),
                        markup_text(fmt::format("{}", fmt::join(values.at(i), "|"))));
  html += fmt::format(
      "><summary><span class='tag {0}'>{0}</span><code>{1}</code> <span "
      "class='gist'>{2}</span><small>{3}{4}{5}; {6}; {7}</small></summary>{8}<dl>",
      tag_of(finding), markup_text(finding.id), markup_text(clipped(gist_of(finding), 90)),
      side > 0 ? "in the oracle; " : "", *values[1].begin(), finding.known ? ", known" : "",
      counted(summary.hits(side, finding), "case"), fuzz::harm_of(finding),
      copyable("case", finding.program));
  Rows rows = evidence(finding);
  if (finding.accepted) rows.emplace_back("accepted", *finding.accepted);
  const fuzz::Origin& origin = finding.origin;
  rows.emplace_back("first seen",
                    fmt::format("{}, on {} {}; {}", date_text(origin.time), origin.backend,
                                origin.backend_version, origin_text(origin)));
  for (const auto& [label, value] : rows)
    html += fmt::format("<dt>{}<dd>{}", markup_text(label), markup_text(value));
  return html + "</dl>" + copyable("replay command", summary.replay_command(side, finding)) +
         value_table(finding) +
         (finding.has_c() ? script_html("As a C program", c_program(finding))
                          : script_html("As a Python script", python_script(finding))) +
         script_html("As libtorch C++", libtorch_program(finding)) + "</details>\n";
}

constexpr std::string_view terms =
    R"(<details class='terms'><summary>What the words mean</summary><dl>
<dt>cause<dd>Findings that one fix would probably mend. The gravest comes first, and among equals those that are not known.
<dt>wrong<dd>Further from the truth than rounding can explain, or of the wrong shape or dtype.
<dt>imprecise<dd>The same, but half of its digits are right.
<dt>crash<dd>The process was killed, hung, or used too much memory.
<dt>exception<dd>The library raised an error on a valid call.
<dt>fragile<dd>Just what an overflow, an underflow or 16-bit steps would give. It fails a run only under --strict.
<dt>flaky<dd>It fails on some runs of the same case.
<dt>accepted<dd>The baseline lists it, so it does not fail the run.
<dt>known<dd>assay found this defect before, and ships a note on it.
<dt>oracle<dd>The library that ran beside the one under test. Its findings fail nothing.
<dt>vjp, jvp<dd>A derivative in reverse mode (a gradient) and in forward mode. vjp.jvp is the first of the second.
</dl></details>)";

}  // namespace

std::string link_to(const std::vector<std::pair<std::string, std::string>>& query,
                    const std::string& text) {
  std::string address;
  for (const auto& [key, value] : query) {
    address += (address.empty() ? "#" : "&amp;") + key + "=";
    for (const unsigned char c : value)
      address += std::isalnum(c) != 0 || c == '-' || c == '.' || c == '_'
                     ? std::string(1, static_cast<char>(c))
                     : fmt::format("%{:02X}", c);
  }
  return fmt::format("<a href='{}'>{}</a>", address, text);
}

std::string findings_section(const Summary& summary) {
  std::array<Choices, facets.size()> choices;
  std::string list;
  for (std::size_t side = 0; side < summary.outcome.records.size(); ++side) {
    for (const fuzz::Cause cause : fuzz::causes_of(summary.outcome.records[side])) {
      list += "<div class='cause'>";
      for (const Finding& finding : cause) {
        list += finding_html(summary, side, finding);
        if (&finding == &cause.front() && cause.size() > 1)
          list += fmt::format("<details class='more'><summary>{} of this cause</summary>",
                              counted(std::ssize(cause) - 1, "more finding"));
        auto values = facets_of(summary, side, finding);
        for (std::size_t i = 0; i < facets.size(); ++i) choices.at(i).merge(values.at(i));
      }
      list += cause.size() > 1 ? "</details></div>" : "</div>";
    }
  }
  if (list.empty()) return "<h2 id='findings'>Findings</h2><p>There are none.</p>";
  std::string html = fmt::format(
      "<h2 id='findings'>Findings</h2>{}<div id='filters'><input type='search' name='q' "
      "placeholder='Search' aria-label='Search'>",
      terms);
  for (std::size_t i = 0; i < facets.size(); ++i) {
    html += fmt::format("<select name='{0}' aria-label='{0}'><option value=''>{1}", facets.at(i),
                        i == 2 ? "known or not" : fmt::format("any {}", facets.at(i)));
    choices.at(i).erase("");
    for (const std::string& choice : choices.at(i))
      html += fmt::format("<option value='{0}'>{0}", markup_text(choice));
    html += "</select>";
  }
  return html +
         "<select name='sort' aria-label='Order'><option value=''>by harm<option value='error'>by "
         "error<option value='cases'>by cases<option value='id'>by name</select>"
         "<output></output></div><div id='list'>" +
         list + "</div>";
}

}  // namespace assay::reports::page
