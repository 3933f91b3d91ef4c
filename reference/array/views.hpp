#pragma once

// The simplest ways to pick elements out of an array.

#include "assay/reference/array/array.hpp"

namespace assay::reference {

/// `count` positions along an axis, `step` apart from `start` on. They are in range.
Array sliced(const Array& x, std::int64_t axis, std::int64_t start, std::int64_t count,
             std::int64_t step = 1);
/// One position along an axis, without that axis. A negative one counts from the end.
Array selected(const Array& x, std::int64_t axis, std::int64_t position);
/// With a new axis of size 1.
Array unsqueezed(Array x, std::int64_t axis);
/// Rank 0 as one element of rank 1.
inline Array at_least_1d(const Array& x) { return x.rank() == 0 ? unsqueezed(x, 0) : x; }

/// An axis of an array that must have one.
std::int64_t real_axis_of(std::int64_t dim, const Array& x);

}  // namespace assay::reference
