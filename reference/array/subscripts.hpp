#pragma once

// Python's subscripts, with integers applied before index arrays as in PyTorch.

#include <variant>

#include "assay/core/argument.hpp"
#include "assay/reference/array/array.hpp"

namespace assay::reference {

/// An integer, true and false are arrays of rank 0.
using Subscript = std::variant<None, Ellipsis, Slice, Array>;

Array subscripted(const Array& x, const std::vector<Subscript>& subscripts);

}  // namespace assay::reference
