#include "assay/mutants/sweep/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <sstream>

#include "assay/reports/json_text.hpp"

namespace assay::mutants {
namespace {

constexpr std::array planting_names{"everywhere", "large", "masked"};

Rung rung_wanted(std::size_t planting) { return planting == 0 ? 0 : 2; }

std::string error_text(const fuzz::Cell& cell, Rung rung) {
  return rung == never ? "never" : fmt::format("{:.2g}", error_at(cell, rung));
}

Rung rung_of(const fuzz::Cell& cell, const std::string& text) {
  return text == "never"
             ? never
             : static_cast<Rung>(std::lround(std::log2(std::stod(text) / target_of(cell))));
}

/// How many cells meet their target, and how many there are.
std::pair<int, int> score_in(const SweepTable& table, std::size_t planting, std::size_t depth) {
  std::pair<int, int> score;
  for (const auto& [cell, reach] : table) {
    if (!reach[planting]) continue;
    score.first += (*reach[planting])[depth] <= rung_wanted(planting) ? 1 : 0;
    ++score.second;
  }
  return score;
}

}  // namespace

double target_of(const fuzz::Cell& cell) {
  if (cell.dtype.starts_with("f8")) return cell.dtype == "f8e4m3" ? 0x1p-3 : 0x1p-2;
  if (cell.dtype == "f16" || cell.dtype == "bf16") return cell.mode == "value" ? 0.02 : 0.05;
  return cell.mode != "value" ? 1e-4 : 64 * (cell.dtype == "f32" ? 0x1p-23 : 0x1p-52);
}

double error_at(const fuzz::Cell& cell, Rung rung) { return std::ldexp(target_of(cell), rung); }

std::string table_text(const SweepTable& table) {
  std::string text = "# operator\tmode\tdtype";
  for (const char* planting : planting_names) {
    for (const std::int64_t depth : sweep_depths)
      text += fmt::format("\t{} at {}", planting, depth);
  }
  for (const auto& [cell, reach] : table) {
    text += fmt::format("\n{}\t{}\t{}", cell.op, cell.mode, cell.dtype);
    for (const auto& rungs : reach) {
      for (std::size_t depth = 0; depth < sweep_depths.size(); ++depth)
        text += "\t" + (rungs ? error_text(cell, (*rungs)[depth]) : "-");
    }
  }
  return text + "\n";
}

SweepTable parse_table(const std::string& text) {
  SweepTable table;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words(line);
    fuzz::Cell cell;
    if (!(words >> cell.op) || cell.op.starts_with('#')) continue;
    words >> cell.mode >> cell.dtype;
    for (auto& rungs : table[cell]) {
      std::string deep, shallow;
      if (!(words >> deep >> shallow))
        throw std::invalid_argument("a row of the table is short: " + line);
      if (deep != "-") rungs = {rung_of(cell, deep), rung_of(cell, shallow)};
    }
  }
  return table;
}

std::string summary_text(const SweepTable& table) {
  std::string text;
  for (std::size_t planting = 0; planting < all_plantings.size(); ++planting) {
    for (std::size_t depth = 0; depth < sweep_depths.size(); ++depth) {
      const auto [met, all] = score_in(table, planting, depth);
      text += fmt::format("# {} at depth {}: {} of {} cells meet the target ({:.1f}%)\n",
                          planting_names[planting], sweep_depths[depth], met, all,
                          100.0 * met / std::max(all, 1));
    }
  }
  return text;
}

std::string table_json(const SweepTable& table, const std::vector<std::string>& worse) {
  reports::Json cells = reports::Json::array();
  for (const auto& [cell, reach] : table) {
    reports::Json row{
        {"op", cell.op}, {"mode", cell.mode}, {"dtype", cell.dtype}, {"target", target_of(cell)}};
    for (std::size_t planting = 0; planting < reach.size(); ++planting) {
      for (std::size_t depth = 0; reach[planting] && depth < sweep_depths.size(); ++depth) {
        const Rung rung = (*reach[planting])[depth];
        row[planting_names[planting]][std::to_string(sweep_depths[depth])] =
            rung == never ? reports::Json() : reports::Json(error_at(cell, rung));
      }
    }
    cells.push_back(row);
  }
  return reports::json_text({{"cells", cells}, {"worse", worse}});
}

std::vector<std::string> worse_entries(const SweepTable& before, const SweepTable& now) {
  std::set<std::string> swept;
  for (const auto& [cell, reach] : now) swept.insert(cell.op);
  std::vector<std::string> worse;
  for (const auto& [cell, reach] : before) {
    if (!swept.contains(cell.op)) continue;
    const Reach current = now.contains(cell) ? now.at(cell) : Reach{};
    for (std::size_t planting = 0; planting < reach.size(); ++planting) {
      for (std::size_t depth = 0; reach[planting] && depth < sweep_depths.size(); ++depth) {
        const Rung was = (*reach[planting])[depth],
                   is = current[planting] ? (*current[planting])[depth] : never;
        if (is <= was) continue;
        worse.push_back(fmt::format("{} {} {}, {} at depth {}: {}, and it was {}", cell.op,
                                    cell.mode, cell.dtype, planting_names[planting],
                                    sweep_depths[depth], error_text(cell, is),
                                    error_text(cell, was)));
      }
    }
  }
  return worse;
}

}  // namespace assay::mutants
