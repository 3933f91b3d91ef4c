#include <fmt/format.h>

#include <algorithm>

#include "assay/reports/page/sections.hpp"

namespace assay::reports::page {
namespace {

using fuzz::Cell;
using fuzz::Counts;

constexpr std::array states{"ok", "failed", "fragile", "undecided", "unsupported", "untried"};

bool among(const auto& items, const auto& item) { return std::ranges::count(items, item) > 0; }

std::vector<DType> dtypes_in(std::string_view mode) {
  std::vector<DType> dtypes(all_dtypes.begin(), all_dtypes.end());
  std::erase_if(dtypes, [&](DType dtype) { return mode != "value" && !is_inexact(dtype); });
  return dtypes;
}

/// A failed derivative counts for every operator that it passes through, so a cell has failed only
/// if a shrunk finding still needs its operator.
const char* state_of(const Counts& counts, bool is_blamed, bool is_declared) {
  const std::int64_t failed = counts.decided() - counts[Verdict::ok];
  if (is_blamed && failed > 0) return failed > counts[Verdict::fragile] ? "failed" : "fragile";
  if (counts[Verdict::ok] > 0) return "ok";
  if (counts[Verdict::undecided] + failed > 0) return "undecided";
  return counts[Verdict::unsupported] > 0 || !is_declared ? "unsupported" : "untried";
}

std::string cell_html(const std::string& place, const Counts& counts, const char* state) {
  std::string title = place;
  for (const Verdict verdict : all_verdicts) {
    if (counts[verdict] > 0) title += fmt::format(", {} {}", counts[verdict], name(verdict));
  }
  return fmt::format("<td class='{}' title='{}'>", state, markup_text(title));
}

std::string row_html(const fuzz::Record& record, const std::string& op) {
  const oracles::Declaration& backend = record.declaration;
  const bool is_blamed = std::ranges::any_of(record.findings, [&](const fuzz::Finding& finding) {
    return finding.is_open() && ("+" + finding.op + "+").find("+" + op + "+") != std::string::npos;
  });
  std::string html = "<tr><th>" + op;
  for (const std::string mode : all_modes) {
    html += "<td class='gap'>";
    for (const DType dtype : dtypes_in(mode)) {
      const auto found = record.tally.coverage.find(Cell{op, std::string(name(dtype)), mode});
      const Counts counts = found == record.tally.coverage.end() ? Counts{} : found->second;
      const bool is_declared = among(backend.operators, op) && among(backend.dtypes, dtype) &&
                               among(backend.modes, mode);
      html += cell_html(fmt::format("{} {} {}", op, name(dtype), mode), counts,
                        state_of(counts, is_blamed, is_declared));
    }
  }
  return html + "\n";
}

std::string laws_html(const fuzz::Record& record) {
  std::string html;
  for (const auto& [law, counts] : record.tally.laws) {
    const bool is_blamed =
        std::ranges::any_of(record.findings, [&, &law = law](const fuzz::Finding& finding) {
          return finding.is_open() && finding.law == law;
        });
    html +=
        fmt::format("<table class='map'><tr>{}<th>{}</table>",
                    cell_html(law, counts, state_of(counts, is_blamed, true)), markup_text(law));
  }
  return html.empty() ? "" : "<h3>Laws</h3><div class='laws'>" + html + "</div>";
}

}  // namespace

std::string heat_map_section(const fuzz::Record& record) {
  std::string html = "<h2 id='coverage'>Coverage</h2><table class='map legend'><tr>";
  for (const char* state : states) html += fmt::format("<td class='{0}'><th>{0}", state);
  html +=
      "</table><p>An operator is never tried in a dtype that it does not take. Point at a cell for "
      "its counts.</p>"
      "<table class='map' id='map'><thead><tr><th>";
  std::string dtypes = "<tr class='dtypes'><th>";
  for (const char* mode : all_modes) {
    html += fmt::format("<th><th colspan='{}' class='mode'>{}", dtypes_in(mode).size(), mode);
    dtypes += "<th>";
    for (const DType dtype : dtypes_in(mode))
      dtypes += fmt::format("<th><span>{}</span>", name(dtype));
  }
  html += dtypes + "</thead>";
  for (const Signature& op : operators()) html += row_html(record, std::string(op.name));
  return html + "</table>" + laws_html(record);
}

}  // namespace assay::reports::page
