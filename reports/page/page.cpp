#include "assay/reports/page.hpp"

#include <fmt/format.h>

#include <algorithm>
#include "assay/fuzz/causes/profile.hpp"
#include "assay/reports/declaration.hpp"
#include "assay/reports/page/sections.hpp"
#include "assay/reports/phrases.hpp"

namespace assay::reports {
namespace {

/// An item that opens with one of the `ids` links to that finding.
std::string list_html(const Remark& remark, bool open, const std::set<std::string>& ids = {}) {
  if (remark.items.empty()) return "";
  std::string html = fmt::format("<details class='remark'{}><summary>{} ({})</summary><ul>",
                                 open ? " open" : "", remark.title, remark.items.size());
  for (const std::string& item : remark.items) {
    const std::string id = item.substr(0, item.find_first_of(" :"));
    html += "<li>" +
            (ids.contains(id) ? page::link_to({{"finding", id}}, markup_text(id)) +
                                    markup_text(item.substr(id.size()))
                              : markup_text(item)) +
            "</li>";
  }
  return html + "</ul></details>";
}

std::string gravest_html(const fuzz::Record& record) {
  const std::vector<fuzz::Cause> causes = open_causes(record);
  std::string html;
  for (const fuzz::Cause cause : std::span(causes).first(std::min<std::size_t>(causes.size(), 5))) {
    const fuzz::Finding& finding = cause.front();
    html += fmt::format("<li>{}{}: {}</li>",
                        page::link_to({{"finding", finding.id}}, markup_text(finding.id)),
                        finding.known ? " (known)" : "", fuzz::harm_of(finding));
  }
  return html.empty() ? "" : "<p>What matters most:</p><ol id='gravest'>" + html + "</ol>";
}

std::string overview(const Summary& summary) {
  const fuzz::Record& subject = summary.outcome.records.front();
  std::string html = fmt::format(
      "<p class='lead status{}'>{}</p><p id='when'>The run ended on {}, with seed {}.</p>{}<div "
      "class='tiles'>",
      summary.exit_status(), markup_text(conclusion(summary)), date_text(summary.time),
      summary.seed, gravest_html(subject));
  const auto tile = [&](std::string_view label, std::int64_t count) {
    html += fmt::format("<div><b>{}</b>{}</div>", fmt::group_digits(count), label);
  };
  tile(open_findings(subject) == 1 ? "finding" : "findings", open_findings(subject));
  tile(subject.tally.cases == 1 ? "case" : "cases", subject.tally.cases);
  tile("seconds", std::llround(summary.outcome.elapsed.count()));
  for (const Verdict verdict : all_verdicts)
    tile(fmt::format("steps {}", name(verdict)), subject.tally.verdicts[verdict]);
  html +=
      "</div><p class='note'>A case is a small program, and a step is one call in it. A step is "
      "undecided if rounding could explain nearly any answer, or if it has no agreed result.</p>";
  std::set<std::string> ids;
  for (const fuzz::Finding& finding : subject.findings) ids.insert(finding.id);
  if (summary.changes)
    html +=
        "<h2 id='changes'>What changed since " + markup_text(summary.changes->earlier) + "</h2>";
  for (const Remark& remark : remarks(summary))
    html += list_html(remark, remark.fails || remark.items.size() <= 8, ids);
  Remark undecided{"Why steps were undecided"};
  for (const auto& [reason, count] : subject.tally.undecided)
    undecided.items.push_back(fmt::format("{}: {}", counted(count, "time"), clipped(reason)));
  Remark unsupported{"What the back end said it lacks"};
  for (const auto& [reason, count] : subject.tally.unsupported)
    unsupported.items.push_back(fmt::format("{}: {}", counted(count, "time"), clipped(reason)));
  return html +
         list_html({"The back end declares that", convention_phrases(subject.declaration)}, true) +
         list_html({"Its declaration excludes", subject.declaration.operators.empty()
                                                    ? std::vector<std::string>{}
                                                    : exclusion_phrases(subject.declaration)},
                   false) +
         list_html(undecided, false) + list_html(unsupported, false);
}

}  // namespace

std::string html_report(const Summary& summary) {
  const fuzz::Record& subject = summary.outcome.records.front();
  // A kernel has no operators to map.
  const bool has_operators = !subject.declaration.operators.empty();
  return fmt::format(
      "<!doctype html><html lang='en'><meta charset='utf-8'><meta name='viewport' "
      "content='width=device-width, initial-scale=1'>"
      "<title>assay on {0}</title><style>{1}</style><h1>assay on {0}</h1>"
      "<nav><a href='#findings'>Findings</a> {2}<a href='#timeline'>Over "
      "time</a></nav>\n{3}\n{4}\n{5}\n{6}\n<script>{7}</script></html>\n",
      markup_text(subject.declaration.name + " " + subject.declaration.version), page::style,
      has_operators ? "<a href='#coverage'>Coverage</a> <a href='#accuracy'>Accuracy</a> "
      : summary.layers.empty() ? ""
                               : "<a href='#layers'>Layers</a> ",
      overview(summary), page::findings_section(summary),
      has_operators ? page::heat_map_section(subject) + page::accuracy_section(subject.tally)
                    : page::layers_section(summary),
      page::timeline_section(subject), page::script);
}

}  // namespace assay::reports
