#include "assay/reports/page.hpp"

#include <fmt/format.h>

#include "assay/reports/declaration.hpp"
#include "assay/reports/page/sections.hpp"
#include "assay/reports/phrases.hpp"

namespace assay::reports {
namespace {

std::string list_html(const Remark& remark, bool open) {
  if (remark.items.empty()) return "";
  std::string html = fmt::format("<details class='remark'{}><summary>{} ({})</summary><ul>",
                                 open ? " open" : "", remark.title, remark.items.size());
  for (const std::string& item : remark.items) html += "<li>" + markup_text(item) + "</li>";
  return html + "</ul></details>";
}

std::string overview(const Summary& summary) {
  const fuzz::Record& subject = summary.outcome.records.front();
  std::string html = fmt::format("<p class='lead status{}'>{}</p><div class='tiles'>",
                                 summary.exit_status(), conclusion(summary));
  const auto tile = [&](std::string_view label, std::int64_t count) {
    html += fmt::format("<div><b>{}</b>{}</div>", fmt::group_digits(count), label);
  };
  tile("findings", open_findings(subject));
  tile("cases", subject.tally.cases);
  tile("seconds", std::llround(summary.outcome.elapsed.count()));
  for (const Verdict verdict : all_verdicts)
    tile(fmt::format("steps {}", name(verdict)), subject.tally.verdicts[verdict]);
  html += "</div>";
  if (summary.changes)
    html +=
        "<h2 id='changes'>What changed since " + markup_text(summary.changes->earlier) + "</h2>";
  for (const Remark& remark : remarks(summary))
    html += list_html(remark, remark.fails || remark.items.size() <= 8);
  Remark undecided{"Why steps were undecided"};
  for (const auto& [reason, count] : subject.tally.undecided)
    undecided.items.push_back(fmt::format("{}: {}", counted(count, "time"), clipped(reason)));
  Remark unsupported{"What the back end said it lacks"};
  for (const auto& [reason, count] : subject.tally.unsupported)
    unsupported.items.push_back(fmt::format("{} times: {}", count, clipped(reason)));
  return html +
         list_html({"The back end declares that", convention_phrases(subject.declaration)}, true) +
         list_html({"Its declaration excludes", exclusion_phrases(subject.declaration)}, false) +
         list_html(undecided, false) + list_html(unsupported, false);
}

}  // namespace

std::string html_report(const Summary& summary) {
  const fuzz::Record& subject = summary.outcome.records.front();
  return fmt::format(
      "<!doctype html><html lang='en'><meta charset='utf-8'>"
      "<meta name='viewport' content='width=device-width'>"
      "<title>assay on {0}</title><style>{1}</style><h1>assay on {0}</h1>"
      "<nav><a href='#findings'>Findings</a><a href='#coverage'>Coverage</a><a "
      "href='#accuracy'>Accuracy</a>"
      "<a href='#timeline'>Over "
      "time</a></nav>\n{2}\n{3}\n{4}\n{5}\n{6}\n<script>{7}</script></html>\n",
      markup_text(subject.declaration.name + " " + subject.declaration.version), page::style,
      overview(summary), page::findings_section(summary), page::heat_map_section(subject),
      page::accuracy_section(subject.tally), page::timeline_section(subject), page::script);
}

}  // namespace assay::reports
