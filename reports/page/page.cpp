#include "assay/reports/page.hpp"

#include <fmt/format.h>

#include <algorithm>
#include "assay/fuzz/causes/profile.hpp"
#include "assay/reports/declaration.hpp"
#include "assay/reports/page/sections.hpp"
#include "assay/reports/phrases.hpp"

namespace assay::reports {
namespace {

/// A closed list says how many it holds, each a `noun` if that is given. An item that opens with
/// one of the `ids` links to that finding.
std::string list_html(const Remark& remark, bool open, std::string_view noun = "",
                      const std::set<std::string>& ids = {}) {
  if (remark.items.empty()) return "";
  const auto size = std::ssize(remark.items);
  const std::string count = noun.empty() ? std::to_string(size) : counted(size, noun);
  std::string html = fmt::format("<details class='remark'{}><summary>{}{}</summary><ul>",
                                 open ? " open" : "", remark.title, open ? "" : " (" + count + ")");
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

std::string gravest_html(const Summary& summary) {
  const std::vector<fuzz::Cause> causes = open_causes(summary.outcome.records.front());
  std::string html;
  for (const fuzz::Cause cause : std::span(causes).first(std::min<std::size_t>(causes.size(), 5))) {
    const fuzz::Finding& finding = cause.front();
    html += fmt::format("<li>{}{}: {}</li>",
                        page::link_to({{"finding", finding.id}}, markup_text(finding.id)),
                        marks_text(summary, finding), fuzz::harm_of(finding));
  }
  return html.empty() ? "" : "<p>What matters most:</p><ol id='gravest'>" + html + "</ol>";
}

std::string tiles_html(const Summary& summary) {
  const fuzz::Record& subject = summary.outcome.records.front();
  const fuzz::Counts& verdicts = subject.tally.verdicts;
  std::string html = "<div class='tiles'>";
  const auto tile = [&](std::string_view label, std::int64_t count) {
    html += fmt::format("<div><b>{}</b>{}</div>", fmt::group_digits(count), label);
  };
  const auto count_tile = [&](std::string_view noun, std::int64_t count) {
    tile(fmt::format("{}{}", noun, count == 1 ? "" : "s"), count);
  };
  count_tile("finding", finding_count(subject));
  count_tile("cause", std::ssize(open_causes(subject)));
  count_tile("second", std::llround(summary.outcome.elapsed.count()));
  count_tile(unit_of(subject), subject.tally.cases);
  if (is_kernel(subject)) {
    tile("judged", verdicts.decided());
    tile("not judged", verdicts[Verdict::undecided]);
    tile("refused by the kernel", verdicts[Verdict::unsupported]);
    return html + "</div><p class='note'>A trial is one call of the kernel and its reference.</p>";
  }
  html += "</div><div class='tiles'>";
  for (const Verdict verdict : all_verdicts)
    tile(fmt::format("steps {}", name(verdict)), verdicts[verdict]);
  if (subject.tally.not_reached > 0) tile("steps not reached", subject.tally.not_reached);
  return html +
         "</div><p class='note'>A case is a small program, and a step is one call in it. A step is "
         "undecided if rounding could explain nearly any answer, or if it has no agreed "
         "result.</p>";
}

std::string reasons_html(const char* title, const std::map<std::string, std::int64_t>& reasons) {
  Remark remark{title};
  for (const auto& [reason, count] : reasons)
    remark.items.push_back(fmt::format("{}: {}", counted(count, "time"), clipped(reason)));
  return list_html(remark, false, "reason");
}

/// What was not judged, and why.
std::string gaps_html(const fuzz::Record& subject) {
  if (is_kernel(subject))
    return reasons_html("Why trials were not judged", subject.tally.undecided) +
           reasons_html("What the kernel refused", subject.tally.unsupported);
  return list_html({"The back end declares that", convention_phrases(subject.declaration)}, true) +
         list_html({"Its declaration excludes", exclusion_phrases(subject.declaration)}, false,
                   "list") +
         reasons_html("Why steps were undecided", subject.tally.undecided) +
         reasons_html("Why steps were unsupported", subject.tally.unsupported);
}

std::string remarks_html(const Summary& summary) {
  std::set<std::string> ids;
  for (const fuzz::Finding& finding : summary.outcome.records.front().findings) {
    ids.insert(finding.id);
    for (const fuzz::Finding& each : finding.related) ids.insert(each.id);
  }
  const std::vector<Remark> history = history_remarks(summary);
  std::string html, changes;
  for (const Remark& remark : remarks(summary)) {
    const bool is_a_change =
        summary.changes && std::ranges::count(history, remark.title, &Remark::title) > 0;
    (is_a_change ? changes : html) +=
        list_html(remark, remark.fails || remark.items.size() <= 8, "", ids);
  }
  return html + gaps_html(summary.outcome.records.front()) +
         (summary.changes ? "<h2 id='changes'>What changed since the campaign on " +
                                markup_text(summary.changes->earlier) + "</h2>" +
                                (changes.empty() ? "<p>Nothing.</p>" : changes)
                          : "");
}

std::string overview(const Summary& summary) {
  return fmt::format(
      "<p class='lead status{}'>{}</p><p id='when'>The run ended on {}, with seed {}.</p>{}{}{}",
      summary.exit_status(), markup_text(conclusion(summary)), date_text(summary.time),
      summary.seed, gravest_html(summary), tiles_html(summary), remarks_html(summary));
}

}  // namespace

std::string html_report(const Summary& summary) {
  const fuzz::Record& subject = summary.outcome.records.front();
  // A kernel has no operators to map.
  const bool has_operators = !subject.declaration.operators.empty();
  const page::Leads leads = has_operators ? page::leads_of(subject) : page::Leads{};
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
      overview(summary), page::findings_section(summary, leads),
      has_operators ? page::heat_map_section(subject, leads) + page::accuracy_section(subject.tally)
                    : page::layers_section(summary),
      page::timeline_section(subject), page::script);
}

}  // namespace assay::reports
