#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "assay/reports/layers.hpp"
#include "assay/reports/page/sections.hpp"

namespace assay::reports::page {
namespace {

using checking::Deviations;
using checking::LayerRow;
using Part = std::optional<oracles::Deviation> Deviations::*;

/// The edges of the plot's area.
constexpr double plot_left = 60, plot_right = 880, plot_top = 15, plot_bottom = 215;

/// The powers of ten that the plot spans. An error of 0 lies on its floor.
std::pair<int, int> decades_of(std::span<const LayerRow> rows, Part part) {
  double least = 1, most = 1e-18;
  for (const LayerRow& row : rows) {
    const auto& each = row.deviations.*part;
    for (const double share :
         each ? std::vector{each->seen, each->allowed} : std::vector<double>{}) {
      if (share <= 1e-18) continue;
      least = std::min(least, share);
      most = std::max(most, std::min(share, 1e3));
    }
  }
  const int top = static_cast<int>(std::ceil(std::log10(most)));
  return {std::min(static_cast<int>(std::floor(std::log10(least))), top - 1), top};
}

std::string plot_of(std::span<const LayerRow> rows, Part part, std::string_view title) {
  const auto [low, high] = decades_of(rows, part);
  const auto height_of = [low = low, high = high](double share) {
    return std::lerp(plot_bottom, plot_top,
                     std::clamp((std::log10(share) - low) / (high - low), 0.0, 1.0));
  };
  const double step = (plot_right - plot_left) / static_cast<double>(rows.size());
  std::string marks;
  for (std::size_t place = 0; place < rows.size(); ++place) {
    const auto& each = rows[place].deviations.*part;
    if (!each) continue;
    const double x = plot_left + step * (static_cast<double>(place) + 0.5),
                 y = height_of(each->seen), limit = height_of(each->allowed);
    const bool is_right =
        rows[place].verdict == Verdict::ok || rows[place].verdict == Verdict::undecided;
    marks += fmt::format(
        "<g><title>{}: {:.1e}, where {:.1e} is allowed</title><rect class='allowed' x='{:.1f}' "
        "y='{:.1f}' width='{:.1f}' height='{:.1f}'/>{}</g>",
        markup_text(cells_of(rows[place])[0]), each->seen, each->allowed, x - 0.45 * step, limit,
        0.9 * step, plot_bottom - limit,
        is_right ? fmt::format("<circle cx='{:.1f}' cy='{:.1f}' r='2.5'/>", x, y)
                 : fmt::format("<path class='wrong' d='M{:.1f} {:.1f}l10 10m0 -10l-10 10'/>", x - 5,
                               y - 5));
  }
  if (marks.empty()) return "";
  for (int decade = low; decade <= high; ++decade) {
    marks += fmt::format("<text x='{}' y='{:.1f}' text-anchor='end'>1e{}</text>", plot_left - 6,
                         height_of(std::pow(10.0, decade)) + 4, decade);
  }
  return fmt::format(
      "<h3>{0}</h3><svg viewBox='0 0 900 240' role='img' aria-label='{0}: the error of each layer, "
      "and what is allowed'>{1}"
      "<path class='axes' d='M{2} {3}V{4}H{5}'/><text x='{2}' y='232'>{6}</text><text x='{5}' "
      "y='232' text-anchor='end'>{7}</text></svg>",
      title, marks, plot_left, plot_top, plot_bottom, plot_right,
      markup_text(cells_of(rows.front())[0]), markup_text(cells_of(rows.back())[0]));
}

}  // namespace

std::string layers_section(const Summary& summary) {
  if (summary.layers.empty()) return "";
  std::string table = fmt::format("<thead><tr><th>{}</thead>", fmt::join(layer_headings, "<th>"));
  for (const LayerRow& row : summary.layers) {
    LayerCells cells = cells_of(row);
    cells[0] = markup_text(cells[0]);
    const bool is_right = row.verdict == Verdict::ok || row.verdict == Verdict::undecided;
    table +=
        fmt::format("<tr{}><td>{}\n", is_right ? "" : " class='outside'", fmt::join(cells, "<td>"));
  }
  return fmt::format(
      "<h2 id='layers'>Layers</h2><p>{}</p><p class='note'>The layers stand in the order in which "
      "they ran. A bar is what "
      "rounding allows, a dot is the error, and a cross is that of a wrong layer. Each is a root "
      "mean square, as a share of the truth's. "
      "A small bias is wrong even inside its bar.</p>{}{}<div class='wide'><table "
      "class='values'>{}</table></div>",
      markup_text(layers_caption(summary)), plot_of(summary.layers, &Deviations::output, "Outputs"),
      plot_of(summary.layers, &Deviations::derivative, "Gradients"), table);
}

}  // namespace assay::reports::page
