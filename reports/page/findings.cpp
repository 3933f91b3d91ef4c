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
                                             const Finding& finding,
                                             const std::vector<std::string>& standing) {
  const fuzz::Profile& profile = finding.profile;
  Choices operators = profile.operators, modes{finding.mode}, dtypes = profile.dtypes;
  operators.insert(finding.law);
  if (profile.order > 0) modes.insert("any derivative");
  if (profile.oddities.contains("mixed dtypes") || profile.oddities.contains("an integer operand"))
    dtypes.insert("mixed");
  if (finding.dtype.empty()) dtypes.insert("none");
  return {{{std::string(tag_of(finding))},
           {standing.begin(), standing.end()},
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

std::string copyable(std::string_view what, const std::string& text) {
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

std::string evidence_html(const Finding& finding) {
  Rows rows = evidence(finding);
  std::erase_if(rows, [](const auto& row) { return row.first == "related"; });
  if (finding.accepted) rows.emplace_back("accepted", *finding.accepted);
  const fuzz::Origin& origin = finding.origin;
  rows.emplace_back("first seen",
                    fmt::format("{}, on {} {}; {}", date_text(origin.time), origin.backend,
                                origin.backend_version, origin_text(origin)));
  std::string html = "<dl>";
  for (const auto& [label, value] : rows)
    html += fmt::format("<dt>{}<dd>{}", markup_text(label), markup_text(value));
  return html + "</dl>";
}

std::string related_links(std::size_t side, const Finding& finding) {
  std::vector<std::string> links;
  links.reserve(finding.related.size());
  for (const Finding& each : finding.related)
    links.push_back(
        link_to({{"finding", each.id}, {"side", std::to_string(side)}}, markup_text(each.id)));
  return links.empty()
             ? ""
             : fmt::format("<p class='note'>Related cases: {}</p>", fmt::join(links, ", "));
}

/// "2 more findings of this cause, and 1 related case". It is empty if there is neither.
std::string rest_of(fuzz::Cause cause) {
  std::int64_t related = 0;
  for (const Finding& finding : cause) related += std::ssize(finding.related);
  std::vector<std::string> parts;
  if (cause.size() > 1)
    parts.push_back(counted(std::ssize(cause) - 1, "more finding") + " of this cause");
  if (related > 0) parts.push_back(counted(related, "related case"));
  return fmt::format("{}", fmt::join(parts, ", and "));
}

/// The rows of all causes, and the values that they give the filters.
class List {
 public:
  List(const Summary& summary, const Leads& leads) : summary_(summary) {
    for (const auto& [cell, ids] : leads) {
      for (const std::string& id : ids) cells_[id].insert(cell_name(cell));
    }
    for (std::size_t side = 0; side < summary.outcome.records.size(); ++side) {
      for (const fuzz::Cause cause : fuzz::causes_of(summary.outcome.records[side]))
        add_cause(side, cause);
    }
  }

  const std::string& html() const { return html_; }

  std::string filters() const {
    std::string html;
    for (std::size_t i = 0; i < facets.size(); ++i) {
      html += fmt::format("<select name='{0}' aria-label='{0}'><option value=''>{1}", facets.at(i),
                          i == 2 ? "known or not" : fmt::format("any {}", facets.at(i)));
      for (const std::string& choice : choices_.at(i)) {
        if (!choice.empty()) html += fmt::format("<option value='{0}'>{0}", markup_text(choice));
      }
      html += "</select>";
    }
    return html;
  }

 private:
  void add_cause(std::size_t side, fuzz::Cause cause) {
    const std::string rest = rest_of(cause);
    html_ += "<div class='cause'>";
    for (const Finding& finding : cause) {
      add_row(side, finding, finding);
      if (&finding == &cause.front() && !rest.empty())
        html_ += "<details class='more'><summary>" + rest + "</summary>";
      for (const Finding& each : finding.related) add_row(side, each, finding);
    }
    html_ += rest.empty() ? "</div>" : "</details></div>";
  }

  /// `owner` is the finding itself, or the one of which it is a related case.
  void add_row(std::size_t side, const Finding& finding, const Finding& owner) {
    const std::vector<std::string> standing = standing_of(summary_, side, owner);
    const std::string_view unit = unit_of(summary_.outcome.records[side]);
    html_ += fmt::format(
        "<details class='row {}' data-id='{}' data-side='{}' data-error='{}' data-cases='{}'{}",
        &owner == &finding ? "finding" : "related", markup_text(finding.id), side, finding.error,
        summary_.hits(side, finding), side == 0 && is_outstanding(finding) ? " data-counted" : "");
    auto values = facets_of(summary_, side, finding, standing);
    for (std::size_t i = 0; i < facets.size(); ++i) {
      add_data(facets.at(i), values.at(i));
      choices_.at(i).merge(values.at(i));
    }
    add_data("cell", side == 0 ? cells_[finding.id] : Choices{});
    std::vector<std::string> notes{fuzz::harm_of(finding)};
    if (const std::int64_t hits = summary_.hits(side, finding); hits > 0)
      notes.push_back("met in " + counted(hits, unit));
    if (finding.known) notes.emplace_back("a known defect");
    if (side > 0) notes.emplace_back("in the oracle");
    if (&owner != &finding) notes.push_back("a related case of " + owner.id);
    html_ += fmt::format("><summary><span class='tag {0}'>{0}</span><code>{1}</code> ",
                         tag_of(finding), markup_text(finding.id));
    for (const std::string& word : standing) {
      if (&owner == &finding && word != name(fuzz::Status::still_failing))
        html_ += "<span class='standing'>" + word + "</span> ";
    }
    html_ += fmt::format("<span class='gist'>{}</span><small>{}</small></summary>",
                         markup_text(clipped(gist_of(finding), 90)),
                         markup_text(fmt::format("{}", fmt::join(notes, "; "))));
    html_ += copyable(unit, finding.program) + evidence_html(finding) +
             copyable("replay command", summary_.replay_command(side, finding)) +
             value_table(finding) +
             (finding.has_c() ? script_html("As a C program", c_program(finding))
                              : script_html("As a Python script", python_script(finding))) +
             script_html("As libtorch C++", libtorch_program(finding)) +
             related_links(side, finding) + "</details>\n";
  }

  void add_data(std::string_view key, const Choices& values) {
    html_ +=
        fmt::format(" data-{}='{}'", key, markup_text(fmt::format("{}", fmt::join(values, "|"))));
  }

  const Summary& summary_;
  /// By id, the cells of the map that lead to it.
  std::map<std::string, Choices> cells_;
  std::array<Choices, facets.size()> choices_;
  std::string html_;
};

constexpr std::string_view terms = R"(
<dt>finding<dd>One way of failing, shrunk as far as it goes. The counts leave out those that are accepted, fixed or in the oracle.
<dt>cause<dd>Findings that one fix would probably mend. The gravest comes first.
<dt>wrong<dd>Further from the truth than rounding can explain, or of the wrong shape or dtype.
<dt>imprecise<dd>The same, but half of its digits are right.
<dt>crash<dd>The process was killed, hung, or used too much memory.
<dt>exception<dd>A valid call raised an error.
<dt>fragile<dd>Just what an overflow, an underflow or 16-bit rounding on the way would give. It fails a run only under --strict.
<dt>flaky<dd>It fails on some replays, and passes on others.
<dt>accepted<dd>The baseline lists it, so it does not fail the run.
<dt>fixed<dd>It was replayed, and passes now.
<dt>vjp, jvp<dd>A derivative in reverse mode (a gradient) and in forward mode. vjp.jvp is the first of the second.)";

constexpr std::string_view campaign_terms = R"(
<dt>related case<dd>The same finding with other options, sizes or widths. It is no graver, and is not counted.
<dt>new<dd>The earlier campaign has no case of it that is as grave, or without one, the earlier runs of this campaign. The others are still failing.
<dt>not met<dd>Only the earlier campaign has it, and no replay has shown it fixed.
<dt>known<dd>assay ships a note on this defect. That says nothing of whether it is new to you.
<dt>oracle<dd>The library that ran beside the one under test. Its findings fail nothing.)";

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

std::string findings_section(const Summary& summary, const Leads& leads) {
  const fuzz::Record& subject = summary.outcome.records.front();
  const List list(summary, leads);
  if (list.html().empty()) return "<h2 id='findings'>Findings</h2><p>There are none.</p>";
  return fmt::format(
      "<h2 id='findings'>Findings</h2><details class='terms'><summary>What the words mean</summary>"
      "<dl>{}{}</dl></details><div id='filters'><input type='search' name='q' placeholder='Search' "
      "aria-label='Search'>{}<select name='sort' aria-label='Order'><option value=''>by "
      "harm<option "
      "value='error'>by error<option value='cases'>by {}s<option value='id'>by name</select>"
      "<button type='button' id='cell' hidden></button><output></output></div><div "
      "id='list'>{}</div>",
      terms, is_kernel(subject) ? "" : campaign_terms, list.filters(), unit_of(subject),
      list.html());
}

}  // namespace assay::reports::page
