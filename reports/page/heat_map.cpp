#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "assay/properties/generate/programs.hpp"
#include "assay/reports/page/sections.hpp"

namespace assay::reports::page {
namespace {

using fuzz::Cell;
using fuzz::Counts;

constexpr std::array<std::pair<const char*, const char*>, 8> states{
    {{"ok", "passed"},
     {"failed", "has a finding"},
     {"fragile", "has a fragile finding"},
     {"elsewhere", "failed, and shrank to another cell"},
     {"undecided", "tried, but nothing could be told"},
     {"unsupported", "the back end lacks it"},
     {"untried", "never judged"},
     {"inapplicable", "does not apply"}}};

bool among(const auto& items, const auto& item) { return std::ranges::count(items, item) > 0; }

/// Which of an operator's cells apply: those in which the generator can draw a step. Trying takes
/// long, so one dtype stands for all that operators treat alike.
class Applicability {
 public:
  explicit Applicability(const Signature& op) : op_(op) {}

  bool has(const Cell& cell) {
    std::optional<DType> dtype = dtype_named(cell.dtype);
    if (!dtype || (cell.mode != "value" && !draws(DType::f32, "vjp") && !draws(DType::c64, "vjp")))
      return false;
    if (category(*dtype) == Category::integer) dtype = DType::i64;
    if (*dtype == DType::bf16) dtype = DType::f16;
    if (*dtype == DType::f64 || *dtype == DType::c128)
      dtype = is_complex(*dtype) ? DType::c64 : DType::f32;
    return *dtype == DType::c32 ? op_.takes_storage_dtypes() && cell.mode == "value"
                                : draws(*dtype, "value");
  }

 private:
  bool draws(DType dtype, const std::string& mode) {
    const auto [entry, is_new] = known_.try_emplace({dtype, mode});
    for (int seed = 0; is_new && seed < 16 && !entry->second; ++seed)
      entry->second = properties::draw_program_of({&op_, dtype, mode, false}, seed,
                                                  {{&op_}, {dtype}, {mode}, 1, 4})
                          .has_value();
    return entry->second;
  }

  const Signature& op_;
  std::map<std::pair<DType, std::string>, bool> known_;
};

class Map {
 public:
  explicit Map(const fuzz::Record& record) : record_(record) {
    for (const fuzz::Finding& finding : record.findings) {
      if (!finding.is_open()) continue;
      std::vector<Cell> cells{{finding.law}};
      if (finding.law.empty()) cells.clear();
      for (const std::string& op :
           finding.law.empty() ? finding.profile.operators : std::set<std::string>{})
        cells.push_back({op, finding.dtype, finding.mode});
      for (const Cell& cell : cells) {
        is_grave_[cell] |= finding.verdict != Verdict::fragile;
        if (finding.law.empty()) add_column(cell.mode, cell.dtype);
      }
    }
    for (const std::string mode : all_modes) {
      for (const DType dtype : all_dtypes) {
        if (mode == "value" || is_inexact(dtype)) add_column(mode, std::string(name(dtype)));
      }
    }
  }

  std::string table() {
    std::string modes = "<table class='map' id='map'><thead><tr><th>",
                dtypes = "<tr class='dtypes'><th>";
    for (const auto& [mode, columns] : columns_) {
      modes += fmt::format("<th><th colspan='{}' class='mode'>{}", columns.size(),
                           markup_text(mode.second));
      dtypes += "<th>";
      for (const auto& [place, dtype] : columns)
        dtypes += fmt::format("<th><span>{}</span>", dtype.empty() ? "none" : markup_text(dtype));
    }
    std::string rows;
    for (const Signature& op : operators()) rows += row(op);
    return "<div class='wide'>" + modes + dtypes + "</thead>" + rows + "</table></div>";
  }

  /// After `table`.
  std::string gaps() const {
    if (gaps_.empty()) return "<p id='gaps'>Every cell that applies was tried.</p>";
    std::string html =
        fmt::format("<details id='gaps'><summary>What was never judged, in {}</summary><ul>",
                    counted(std::ssize(gaps_), "operator"));
    for (const auto& [op, cells] : gaps_)
      html += fmt::format("<li><code>{}</code>: {}</li>", op, fmt::join(cells, ", "));
    return html + "</ul></details>";
  }

  std::string laws() const {
    std::map<std::string, Counts> all = record_.tally.laws;
    for (const fuzz::Finding& finding : record_.findings) {
      if (!finding.law.empty()) all.try_emplace(finding.law);
    }
    std::string html;
    for (const auto& [law, counts] : all)
      html += fmt::format("<table class='map'><tr>{}<th>{}</table>",
                          cell_html({law}, counts, state_of({law}, counts)), markup_text(law));
    return html.empty()
               ? ""
               : "<h3>Laws</h3><p class='note'>A law is a rule that must hold whatever the values, "
                 "such as that a reshape keeps the elements.</p><div class='laws'>" +
                     html + "</div>";
  }

 private:
  void add_column(const std::string& mode, const std::string& dtype) {
    const auto place = static_cast<int>(std::ranges::find(all_modes, mode) - all_modes.begin());
    columns_[{place, mode}].emplace(dtype_named(dtype) ? static_cast<int>(*dtype_named(dtype)) : -1,
                                    dtype);
  }

  /// A cell is red if a finding is in it, and only then.
  std::string_view state_of(const Cell& cell, const Counts& counts) const {
    if (is_grave_.contains(cell)) return is_grave_.at(cell) ? "failed" : "fragile";
    if (counts.decided() > counts[Verdict::ok]) return "elsewhere";
    if (counts[Verdict::ok] > 0) return "ok";
    if (counts[Verdict::undecided] > 0) return "undecided";
    return counts[Verdict::unsupported] > 0 ? "unsupported" : "untried";
  }

  static std::string cell_html(const Cell& cell, const Counts& counts, std::string_view state) {
    std::string title =
        cell.mode.empty() ? cell.op : fmt::format("{} {} {}", cell.op, cell.dtype, cell.mode);
    for (const Verdict verdict : all_verdicts) {
      if (counts[verdict] > 0) title += fmt::format(", {} {}", counts[verdict], name(verdict));
    }
    std::vector<std::pair<std::string, std::string>> query{{"op", cell.op}};
    if (!cell.mode.empty())
      query.insert(query.end(),
                   {{"dtype", cell.dtype.empty() ? "none" : cell.dtype}, {"mode", cell.mode}});
    const std::string link =
        state == "failed" || state == "fragile"
            ? link_to(query, "").insert(2, fmt::format(" aria-label='{}'", markup_text(title)))
            : "";
    return fmt::format("<td class='{}' title='{}'>{}", state, markup_text(title), link);
  }

  std::string row(const Signature& op) {
    const oracles::Declaration& backend = record_.declaration;
    Applicability applicability(op);
    std::string html = fmt::format("<tr><th>{}", op.name);
    for (const auto& [mode, columns] : columns_) {
      html += "<td class='gap'>";
      for (const auto& [place, dtype] : columns) {
        const Cell cell{std::string(op.name), dtype, mode.second};
        const Counts counts =
            record_.tally.coverage.contains(cell) ? record_.tally.coverage.at(cell) : Counts{};
        std::string_view state = state_of(cell, counts);
        if (state == "untried") {
          const bool is_declared = among(backend.operators, cell.op) &&
                                   among(backend.dtypes, dtype_named(dtype)) &&
                                   among(backend.modes, cell.mode);
          state = !applicability.has(cell) ? "inapplicable"
                  : is_declared            ? "untried"
                                           : "unsupported";
        }
        if (state == "untried" || state == "undecided")
          gaps_[cell.op].push_back(markup_text(dtype + " " + cell.mode));
        html += cell_html(cell, counts, state);
      }
    }
    return html + "\n";
  }

  const fuzz::Record& record_;
  /// For each cell that has a finding, whether one is more than fragile.
  std::map<Cell, bool> is_grave_;
  /// The dtypes of each mode. Both come with their places, which keep them in order.
  std::map<std::pair<int, std::string>, std::set<std::pair<int, std::string>>> columns_;
  std::map<std::string, std::vector<std::string>> gaps_;
};

}  // namespace

std::string heat_map_section(const fuzz::Record& record) {
  std::string html =
      "<h2 id='coverage'>Coverage</h2><p>Each operator, by mode and dtype. A red cell leads to its "
      "findings.</p><div class='legend'>";
  for (const auto& [state, meaning] : states)
    html += fmt::format("<table class='map'><tr><td class='{}'><th>{}</table>", state, meaning);
  Map map(record);
  const std::string table = map.table();
  return html + "</div>" + map.gaps() + table + map.laws();
}

}  // namespace assay::reports::page
