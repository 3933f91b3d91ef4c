#include "assay/reports/layers.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace assay::reports {
namespace {

using checking::LayerRow;

constexpr std::size_t most_layer_rows = 14;

/// The whole and the layers that are not right come first.
double interest_of(const LayerRow& row) {
  if (row.name.empty() && !row.is_own_code) return HUGE_VAL;
  double most = 0;
  for (const auto& each : {row.deviations.output, row.deviations.derivative})
    most =
        std::max(most, each && each->allowed > 0 ? std::min(each->seen / each->allowed, 1e9) : 0);
  return most + (row.verdict == Verdict::ok ? 0 : row.verdict == Verdict::undecided ? 1 : 2);
}

}  // namespace

LayerCells cells_of(const LayerRow& row) {
  const auto share = [](const auto& deviation, double oracles::Deviation::* part) {
    return deviation ? fmt::format("{:.1e}", *deviation.*part) : "-";
  };
  const auto& [output, derivative] = row.deviations;
  return {!row.name.empty() ? one_line(row.name) + (row.is_own_code ? ", own code" : "")
          : row.is_own_code ? "the model's own code"
                            : "the whole model",
          share(output, &oracles::Deviation::seen),
          share(output, &oracles::Deviation::allowed),
          share(derivative, &oracles::Deviation::seen),
          share(derivative, &oracles::Deviation::allowed),
          std::string(name(row.verdict)) + (row.has_same_bits ? ": the same bits" : "")};
}

std::string layers_caption(const Summary& summary) {
  return fmt::format(
      "{}Each layer's relative error on the values that it got in one trial, beside what rounding "
      "allows:",
      summary.exit_status() == 0 ? "The two models differ by rounding alone. " : "");
}

std::string layers_text(const Summary& summary) {
  if (summary.layers.empty()) return "";
  std::vector<const LayerRow*> shown;
  shown.reserve(summary.layers.size());
  for (const LayerRow& row : summary.layers) shown.push_back(&row);
  std::ranges::stable_sort(shown, std::greater(),
                           [](const LayerRow* row) { return interest_of(*row); });
  shown.resize(std::min(shown.size(), most_layer_rows));
  std::ranges::sort(shown);
  std::vector<LayerCells> rows{layer_headings};
  for (const LayerRow* row : shown) rows.push_back(cells_of(*row));
  std::size_t width = 0;
  for (const LayerCells& row : rows) width = std::max(width, row[0].size());
  std::string text = layers_caption(summary) + "\n";
  for (const auto& [layer, output, allowed, gradient, its_allowed, verdict] : rows)
    text += fmt::format("  {:<{}} {:>9} {:>8} {:>9} {:>8}  {}\n", layer, width, output, allowed,
                        gradient, its_allowed, verdict);
  if (const std::size_t more = summary.layers.size() - shown.size(); more > 0)
    text +=
        fmt::format("  and {} more, none nearer to its limit: see the page or the JSON\n", more);
  return text + "\n";
}

}  // namespace assay::reports
