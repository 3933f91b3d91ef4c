#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "assay/properties/generate/programs.hpp"
#include "assay/reports/page/sections.hpp"

namespace assay::reports::page {
namespace {

using fuzz::Cell;
using fuzz::Counts;

constexpr std::array<std::pair<const char*, const char*>, 9> states{
    {{"ok", "passed"},
     {"failed", "has a finding"},
     {"fragile", "has a fragile finding"},
     {"elsewhere", "failed, and its finding is in another cell"},
     {"undecided", "tried, but nothing could be told"},
     {"unsupported", "the back end lacks it"},
     {"declined", "unsupported in the few steps that were tried"},
     {"untried", "never tried"},
     {"inapplicable", "does not apply"}}};

/// A back end may turn down a step for its arguments alone, so a few refusals prove nothing.
constexpr std::int64_t refusals_that_show_a_lack = 5;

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

/// The findings that fail now, and their related cases.
std::vector<const fuzz::Finding*> failing_cases(const fuzz::Record& record) {
  std::vector<const fuzz::Finding*> all;
  for (const fuzz::Finding& finding : record.findings) {
    if (!finding.is_open()) continue;
    all.push_back(&finding);
    for (const fuzz::Finding& each : finding.related) all.push_back(&each);
  }
  return all;
}

std::vector<Cell> map_cells_of(const fuzz::Finding& finding) {
  if (!finding.law.empty()) return {{finding.law}};
  std::vector<Cell> cells;
  cells.reserve(finding.profile.operators.size());
  for (const std::string& op : finding.profile.operators)
    cells.push_back({op, finding.dtype, finding.mode});
  return cells;
}

/// Those that the cell's failures were shrunk to. A campaign of release 0.1 does not say, and then
/// they are those of its operator or law.
std::set<std::string> findings_behind(const Cell& cell, const fuzz::Record& record) {
  const auto shrunk = record.tally.shrunk_to.find(cell);
  std::set<std::string> ids;
  const auto consider = [&](const fuzz::Finding& each) {
    if (shrunk != record.tally.shrunk_to.end()
            ? shrunk->second.contains(each.id)
            : each.profile.operators.contains(cell.op) || each.law == cell.op)
      ids.insert(each.id);
  };
  for (const fuzz::Finding& finding : record.findings) {
    consider(finding);
    std::ranges::for_each(finding.related, consider);
  }
  return ids;
}

bool has_failed(const Counts& counts) { return counts.decided() > counts[Verdict::ok]; }

class Map {
 public:
  Map(const fuzz::Record& record, const Leads& leads) : record_(record), leads_(leads) {
    for (const fuzz::Finding* finding : failing_cases(record)) {
      for (const Cell& cell : map_cells_of(*finding)) {
        is_grave_[cell] |= finding->verdict != Verdict::fragile;
        if (finding->law.empty()) add_column(cell.mode, cell.dtype);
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
      modes += fmt::format("<th><th colspan='{}' class='mode'><b>{}</b>", columns.size(),
                           markup_text(mode.second));
      dtypes += "<th>";
      for (const auto& [place, dtype] : columns)
        dtypes += fmt::format("<th><span>{}</span>", dtype.empty() ? "none" : markup_text(dtype));
    }
    std::string rows;
    for (const Signature& op : operators()) rows += row(op);
    return "<div class='box'>" + modes + dtypes + "</thead>" + rows + "</table></div>";
  }

  /// After `table`.
  std::string gaps() const {
    if (gaps_.empty()) return "<p id='gaps'>Every cell that applies was decided.</p>";
    std::string html = fmt::format(
        "<details id='gaps'><summary>Cells that were never decided, in {}</summary><ul>",
        counted(std::ssize(gaps_), "operator"));
    for (const auto& [op, cells] : gaps_)
      html += fmt::format("<li><code>{}</code>: {}</li>", op, fmt::join(cells, ", "));
    return html + "</ul></details>";
  }

  std::string laws() const {
    std::map<std::string, Counts> all = record_.tally.laws;
    for (const auto& [cell, is_grave] : is_grave_) {
      if (cell.mode.empty()) all.try_emplace(cell.op);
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
    if (has_failed(counts)) return "elsewhere";
    if (counts[Verdict::ok] > 0) return "ok";
    if (counts[Verdict::undecided] > 0) return "undecided";
    if (counts[Verdict::unsupported] == 0) return "untried";
    return counts[Verdict::unsupported] < refusals_that_show_a_lack ? "declined" : "unsupported";
  }

  std::string cell_html(const Cell& cell, const Counts& counts, std::string_view state) const {
    std::string title = cell_name(cell);
    for (const Verdict verdict : all_verdicts) {
      if (counts[verdict] > 0) title += fmt::format(", {} {}", counts[verdict], name(verdict));
    }
    std::string link;
    if (const auto ids = leads_.find(cell); ids != leads_.end()) {
      link = ids->second.empty() ? "<a href='#findings'></a>"
                                 : link_to({{"cell", cell_name(cell)}}, "");
      link.insert(2, fmt::format(" aria-label='{}'", markup_text(title)));
    }
    return fmt::format("<td class='{}' title='{}'>{}", state, markup_text(title), link);
  }

  std::string row(const Signature& op) {
    const oracles::Declaration& backend = record_.declaration;
    Applicability applicability(op);
    std::string html = fmt::format("<tr><th title='{0}'>{0}", op.name);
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
        if (state == "untried" || state == "undecided" || state == "declined")
          gaps_[cell.op].push_back(markup_text(dtype + " " + cell.mode));
        html += cell_html(cell, counts, state);
      }
    }
    return html + "\n";
  }

  const fuzz::Record& record_;
  const Leads& leads_;
  /// For each cell that has a finding, whether one is more than fragile.
  std::map<Cell, bool> is_grave_;
  /// The dtypes of each mode. Both come with their places, which keep them in order.
  std::map<std::pair<int, std::string>, std::set<std::pair<int, std::string>>> columns_;
  std::map<std::string, std::vector<std::string>> gaps_;
};

}  // namespace

Leads leads_of(const fuzz::Record& record) {
  Leads leads;
  for (const fuzz::Finding* finding : failing_cases(record)) {
    for (const Cell& cell : map_cells_of(*finding)) leads[cell].insert(finding->id);
  }
  const auto trace = [&](const Cell& cell, const Counts& counts) {
    if (has_failed(counts) && !leads.contains(cell)) leads[cell] = findings_behind(cell, record);
  };
  for (const auto& [cell, counts] : record.tally.coverage) trace(cell, counts);
  for (const auto& [law, counts] : record.tally.laws) trace({law}, counts);
  return leads;
}

std::string cell_name(const Cell& cell) {
  return cell.mode.empty() ? cell.op : fmt::format("{} {} {}", cell.op, cell.dtype, cell.mode);
}

std::string heat_map_section(const fuzz::Record& record, const Leads& leads) {
  std::string html =
      "<h2 id='coverage'>Coverage</h2><p>Each operator, by mode and dtype. A cell that failed "
      "leads to "
      "its findings.</p><div class='legend'>";
  for (const auto& [state, meaning] : states)
    html += fmt::format("<table class='map'><tr><td class='{}'><th>{}</table>", state, meaning);
  Map map(record, leads);
  const std::string table = map.table();
  return html + "</div>" + map.gaps() + table + map.laws();
}

}  // namespace assay::reports::page
