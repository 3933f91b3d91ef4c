#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "assay/reports/page/sections.hpp"

namespace assay::reports::page {
namespace {

using fuzz::Accuracy;

constexpr std::array accuracy_dtypes{"f16", "bf16", "f32", "f64", "c64", "c128"};

std::string bucket_name(std::size_t bucket) {
  const auto& bounds = Accuracy::ulp_bounds;
  return bucket < bounds.size() ? fmt::format("up to {}", bounds.at(bucket))
                                : fmt::format("over {}", bounds.back());
}

std::string accuracy_cell(const Accuracy& accuracy) {
  std::string bar;
  for (std::size_t bucket = 0; bucket < accuracy.steps.size(); ++bucket) {
    if (accuracy.steps.at(bucket) == 0) continue;
    bar += fmt::format("<i class='ulps{0}' style='flex:{1}' title='{2} ulps: {1}'></i>", bucket,
                       accuracy.steps.at(bucket), bucket_name(bucket));
  }
  return fmt::format("<td><span class='bar'>{}</span>{:.3g}", bar, accuracy.worst);
}

}  // namespace

std::string accuracy_section(const fuzz::Tally& tally) {
  std::string html =
      "<h2 id='accuracy'>Accuracy in ulps</h2><p>An ulp is the gap between two neighbouring "
      "numbers of a dtype. The worst element of each step that passed, in "
      "the mode "
      "<code>value</code>. The number is the worst of all. Where terms cancel, many ulps can be "
      "within "
      "the allowance.</p><p class='key'>";
  for (std::size_t bucket = 0; bucket <= Accuracy::ulp_bounds.size(); ++bucket)
    html += fmt::format("<span><i class='ulps{}'></i>{}</span> ", bucket, bucket_name(bucket));
  html += fmt::format("</p><div class='box'><table class='accuracy'><thead><tr><th><th>{}</thead>",
                      fmt::join(accuracy_dtypes, "<th>"));
  for (const Signature& op : operators()) {
    std::string cells;
    for (const char* dtype : accuracy_dtypes) {
      const auto found = tally.accuracy.find({std::string(op.name), dtype, "value"});
      cells += found == tally.accuracy.end() ? "<td>" : accuracy_cell(found->second);
    }
    if (cells.find("span") != std::string::npos)
      html += fmt::format("<tr><th>{}{}\n", op.name, cells);
  }
  return html + "</table></div>";
}

std::string timeline_section(const fuzz::Record& record) {
  const std::string title = "<h2 id='timeline'>Findings over time</h2>";
  std::vector<std::pair<double, std::string>> sightings;
  sightings.reserve(record.findings.size());
  for (const fuzz::Finding& finding : record.findings) {
    if (is_outstanding(finding)) sightings.emplace_back(finding.origin.time, finding.id);
  }
  if (sightings.empty()) return title + "<p>There are none.</p>";
  std::ranges::sort(sightings);
  const double start = sightings.front().first;
  const double span = std::max(sightings.back().first - start, 1.0);
  std::string line = "M50 220";
  std::string dots;
  for (std::size_t i = 0; i < sightings.size(); ++i) {
    const double x = 50 + 820 * (sightings[i].first - start) / span;
    const double y = 220 - 200 * static_cast<double>(i + 1) / static_cast<double>(sightings.size());
    line += fmt::format("H{:.1f}V{:.1f}", x, y);
    dots += fmt::format("<circle cx='{:.1f}' cy='{:.1f}' r='3'><title>{}</title></circle>", x, y,
                        markup_text(sightings[i].second));
  }
  return title + fmt::format(
                     "<svg viewBox='0 0 900 250' role='img' aria-label='The number of findings, by "
                     "when each was first seen'>"
                     "<path class='axes' d='M50 15V220H880'/><path class='line' d='{}H880'/>{}"
                     "<text x='42' y='24' text-anchor='end'>{}</text><text x='42' y='224' "
                     "text-anchor='end'>0</text>"
                     "<text x='50' y='240'>{}</text><text x='880' y='240' "
                     "text-anchor='end'>{}</text></svg>",
                     line, dots, sightings.size(), date_text(start),
                     span < 3600 ? fmt::format("{:.0f} s later", span) : date_text(start + span));
}

}  // namespace assay::reports::page
