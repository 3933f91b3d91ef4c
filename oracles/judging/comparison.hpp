#pragma once

// One element of a result, held against its truth.

#include "assay/reference/truth.hpp"

namespace assay::oracles {

/// |actual - truth|, which is infinite when only one of them is finite.
long double distance(const reference::TrueElement& truth, const Number& actual);

/// That distance in units of the truth's last place. It is capped where no digit is right, since
/// beyond that it is often memory that was never written.
double ulps_between(const reference::TrueElement& truth, const Number& actual, DType dtype);

/// Of the truth's choices, the one nearest to `actual`. The truth itself, if it has none.
const reference::TrueElement& nearest_choice(const reference::TrueElement& truth,
                                             const Number& actual);

/// Whether an honest implementation could give `actual`. An open truth admits anything.
bool admits(const reference::TrueElement& truth, const Number& actual, DType dtype);

/// Whether `actual` has half the digits of its dtype right.
bool is_half_right(const reference::TrueElement& truth, const Number& actual, DType dtype);

/// Whether the allowance is narrow enough to tell anything, for values of about `scale`.
bool is_decisive(const reference::TrueElement& truth, long double scale, DType dtype);

}  // namespace assay::oracles
