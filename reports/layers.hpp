// The table of a model's layers: each one's error, beside what rounding explains.
#pragma once

#include <array>

#include "assay/reports/summary.hpp"

namespace assay::reports {

using LayerCells = std::array<std::string, 6>;
inline const LayerCells layer_headings{"layer",    "output",  "allowed",
                                       "gradient", "allowed", "verdict"};
LayerCells cells_of(const checking::LayerRow& row);

/// What the table shows, in a sentence or two.
std::string layers_caption(const Summary& summary);
/// Of many layers, it has those that are nearest to their limits. It is empty if there are none.
std::string layers_text(const Summary& summary);

}  // namespace assay::reports
