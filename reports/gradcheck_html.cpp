#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "assay/gradcheck/components.hpp"
#include "assay/reports/gradcheck.hpp"
#include "assay/reports/text.hpp"

namespace assay::reports {
namespace {

using gradcheck::ErrorMap;
using gradcheck::StepError;

constexpr std::size_t most_cells_across = 128;
constexpr double plot_width = 560;
constexpr double plot_height = 260;

/// Blue up to the uncertainty, then orange to dark red at a million times it.
std::string colour_of(double error) {
  if (error <= 1) return fmt::format("hsl(210 60% {:.0f}%)", 96 - 26 * error);
  const double gravity = std::min(std::log10(error) / 6, 1.0);
  return fmt::format("hsl({:.0f} 85% {:.0f}%)", 35 * (1 - gravity), 60 - 25 * gravity);
}

/// A cell that stands for several elements shows the worst.
std::string heat_map(const ErrorMap& map) {
  const std::size_t rows = map.errors.size() / map.columns;
  const std::size_t across = std::min(map.columns, most_cells_across);
  const std::size_t down = std::min(rows, most_cells_across);
  const std::size_t side = std::clamp<std::size_t>(640 / std::max(across, down), 5, 28);
  const std::size_t height = rows == 1 ? 28 : side;
  std::vector<std::optional<std::size_t>> cells(across * down);
  for (std::size_t i = 0; i < map.errors.size(); ++i) {
    auto& worst =
        cells[i / map.columns * down / rows * across + i % map.columns * across / map.columns];
    if (!worst || map.errors[i] > map.errors[*worst]) worst = i;
  }
  const auto element = [&](std::size_t column) {
    return markup_text(map.leaf + gradcheck::component_name(map.like, column));
  };
  const std::size_t width = std::max<std::size_t>(across * side, 320),
                    whole_height = std::max<std::size_t>(down * height, 60);
  std::string svg = fmt::format(
      "<h3>The Jacobian's error for {0}</h3><svg viewBox='-24 -22 {1} {2}' width='{1}' "
      "role='img'><text y='-8'>Elements of the input, from {3} to {4}</text>"
      "<text transform='rotate(-90)' y='-8' text-anchor='end'>{5}</text>",
      markup_text(map.leaf), width + 24, whole_height + 22, element(0), element(map.columns - 1),
      rows == 1 ? "All outputs" : "Outputs");
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const std::size_t worst = cells[i].value_or(0);
    svg += fmt::format(
        "<rect x='{}' y='{}' width='{}' height='{}' fill='{}'><title>{}{}: the difference is "
        "{:.3g}, which is {:.3g} times the uncertainty</title></rect>",
        i % across * side, i / across * height, side - 1, height - 1, colour_of(map.errors[worst]),
        element(worst % map.columns),
        rows == 1 ? "" : fmt::format(", output element {}", worst / map.columns),
        map.differences[worst], map.errors[worst]);
  }
  return svg + "</svg>";
}

/// Whole powers of ten around some positive values.
struct Decades {
  double low = HUGE_VAL;
  double high = -HUGE_VAL;

  void include(double value) {
    if (!std::isnormal(value)) return;
    low = std::min(low, std::floor(std::log10(value)));
    high = std::max({high, low + 1, std::ceil(std::log10(value))});
  }
  double share(double value) const {
    return std::clamp((std::log10(value) - low) / (high - low), 0.0, 1.0);
  }
  std::vector<int> ticks() const {
    std::vector<int> found;
    for (int tick = static_cast<int>(low); tick <= high;
         tick += 1 + static_cast<int>(high - low) / 8)
      found.push_back(tick);
    return found;
  }
};

std::string step_plot(const std::vector<StepError>& errors) {
  Decades steps;
  Decades sizes;
  for (const StepError& each : errors) {
    steps.include(each.step);
    for (const double error : {each.left, each.right}) sizes.include(error);
  }
  if (sizes.low > sizes.high) return "<p>The differences are exact at every step size.</p>";
  const auto x = [&](double step) { return plot_width * steps.share(step); };
  const auto y = [&](double error) { return plot_height * (1 - sizes.share(error)); };
  std::string svg =
      "<h3>Error against step size</h3><p>For a right derivative, rounding falls and truncation "
      "rises, in a V. A flat floor is an error. "
      "<b class='left'>Left</b> and <b class='right'>right</b> differences.</p><svg viewBox='-75 "
      "-10 660 315' width='660' role='img'>"
      "<text x='280' y='298' text-anchor='middle'>Step size</text><text transform='rotate(-90)' "
      "x='-130' y='-58' text-anchor='middle'>Difference from the given derivative</text>";
  for (const int tick : steps.ticks())
    svg += fmt::format(
        "<path class='grid' d='M{0:.1f} 0V{1}'/><text x='{0:.1f}' y='{2}' "
        "text-anchor='middle'>1e{3}</text>",
        x(std::pow(10, tick)), plot_height, plot_height + 18, tick);
  for (const int tick : sizes.ticks())
    svg += fmt::format(
        "<path class='grid' d='M0 {0:.1f}H{1}'/><text x='-6' y='{0:.1f}' "
        "text-anchor='end'>1e{2}</text>",
        y(std::pow(10, tick)), plot_width, tick);
  for (const auto& [style, side] :
       {std::pair("left", &StepError::left), std::pair("right", &StepError::right)}) {
    svg += fmt::format("<polyline class='{}' points='", style);
    for (const StepError& each : errors)
      svg += std::isfinite(each.*side) ? fmt::format("{:.1f},{:.1f} ", x(each.step), y(each.*side))
                                       : "";
    svg += "'/>";
  }
  return svg + "</svg>";
}

}  // namespace

std::string gradcheck_html(const gradcheck::Report& report) {
  std::string page = fmt::format(
      R"(<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1"><title>gradcheck: {0}</title>
<style>body{{font:15px system-ui,sans-serif;margin:2em auto;max-width:60em;padding:0 1em}}pre{{background:#f4f4f4;padding:1em;white-space:pre-wrap}}
svg{{max-width:100%}}text{{font-size:12px}}.grid{{stroke:#ddd}}polyline{{fill:none;stroke:currentColor;stroke-width:2}}.left{{color:#1f6fb5}}.right{{color:#c55a11;stroke-dasharray:6 4}}</style>
<h1>gradcheck: {0}</h1><pre>{1}</pre>
<p>The uncertainty is how far finite differences can be trusted there. In a map, blue is within the uncertainty, and orange to dark red is 1 to a million times outside it.</p>
)",
      markup_text(report.function), markup_text(gradcheck_text(report)));
  for (const gradcheck::Result& result : report.results) {
    if (!result.maps.empty() || !result.steps.empty())
      page += "<h2>" + markup_text(result.title) + "</h2>\n";
    for (const ErrorMap& map : result.maps) page += heat_map(map) + "\n";
    if (!result.steps.empty()) page += step_plot(result.steps) + "\n";
  }
  return page + "</html>\n";
}

}  // namespace assay::reports
