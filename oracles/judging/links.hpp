#pragma once

// Which parts of its operands a part of a result comes from.

#include "assay/reference/evaluate.hpp"

namespace assay::oracles {

/// Place i of a result's axis reads, on this axis of an argument, `reach` places from
/// i·stride - padding on.
struct Link {
  std::size_t argument;
  std::int64_t axis;
  std::int64_t stride = 1, padding = 0, reach = 1;
};

/// For each axis of the step's results. One with no link needs all of every operand, and so do all
/// axes of a step whose operator or ranks are not among those known here.
std::vector<std::vector<Link>> links_of(const Step& step,
                                        const std::vector<const Literal*>& arguments);

}  // namespace assay::oracles
