#pragma once

// Reductions and scans as plain loops, in which the order and the precision of each step show.

#include "assay/mutants/alterations.hpp"

namespace assay::mutants {

using Row = std::vector<double>;

/// Rounds to a dtype. For + - * / and sqrt, rounding a double to f32 equals working in f32.
struct Round {
  DType dtype;
  double operator()(double x) const { return as_double(nearest(dtype, x)); }
};

using Fold = std::function<double(const Row&, Round)>;
using Scan = std::function<Row(Row, Round)>;

/// The value of a reduction over `dim`, and of an operator that keeps the shape, row by row.
Implementation folded(const Fold& fold);
Implementation scanned(const Scan& scan);

double sequential_sum(const Row& row, Round round);
double largest(const Row& row, Round round);

}  // namespace assay::mutants
