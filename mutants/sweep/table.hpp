// The smallest relative error that the gate catches, for each operator, mode and float dtype.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "assay/fuzz/search/tally.hpp"

namespace assay::mutants {

/// Where the error is planted. One exact case catches the first, and the others are harder.
enum class Planting { everywhere, large, masked };
inline constexpr std::array all_plantings{Planting::everywhere, Planting::large, Planting::masked};

/// The gate's cases for each operator. PyTorch's Python gets the second.
inline constexpr std::array<std::int64_t, 2> sweep_depths{128, 32};

/// An error of `target`·2^rung. `never` is past an error of 100%.
using Rung = int;
inline constexpr Rung never = 99;

/// By planting, then by depth. A planting that cannot apply to the operator has none.
using Reach =
    std::array<std::optional<std::array<Rung, sweep_depths.size()>>, all_plantings.size()>;
using SweepTable = std::map<fuzz::Cell, Reach>;

/// 64 ulps in f32 and f64 values and 0.01% in their derivatives; 2% and 5% in 16 bits.
double target_of(const fuzz::Cell& cell);
double error_at(const fuzz::Cell& cell, Rung rung);

/// One line for each cell, with tabs between the columns.
std::string table_text(const SweepTable& table);
/// Throws std::invalid_argument.
SweepTable parse_table(const std::string& text);

/// The share of cells that meet their target: everywhere, or four times it in the other plantings.
std::string summary_text(const SweepTable& table);
std::string table_json(const SweepTable& table, const std::vector<std::string>& worse);

/// What `now` catches less well than `before`, among the operators that it has.
std::vector<std::string> worse_entries(const SweepTable& before, const SweepTable& now);

}  // namespace assay::mutants
