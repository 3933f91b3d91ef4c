// What gradcheck has the judge of kernels do, with the function as its own reference.
#pragma once

#include "assay/gradcheck/callees.hpp"
#include "assay/gradcheck/report.hpp"

namespace assay::gradcheck {

/// Gives an empty problem the function, at this one point.
void set_up(checking::Problem& problem, const Function& function, const Leaves& inputs);

/// Holds a function in narrow dtypes to what it gives in float64.
Result against_float64(checking::Problem& problem, const std::string& mode);
/// Holds a function, in other layouts and amid poison, to what it gives on dense copies.
Result in_other_layouts(checking::Problem& problem, const std::string& mode);

}  // namespace assay::gradcheck
