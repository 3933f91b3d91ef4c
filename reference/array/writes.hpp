#pragma once

// Writing through indices, on a copy.

#include "assay/reference/array/array.hpp"

namespace assay::reference {

/// An array like `x` that holds each element's own row-major position. Indexing it in the place of
/// `x` says where a write goes.
Array positions_of(const Array& x);

/// Makes an element from the old one and the values sent to it, of which there is at least one.
using Merge = std::function<Scalar(Scalar old, Scalars sent)>;

/// `x` with each of `values` sent to the position that stands at its index in `positions`.
Array written(const Array& x, const Array& positions, const Array& values, const Merge& merge);

/// The one value sent. Which of several wins is not specified.
Scalar overwrite(Scalar old, Scalars sent);
Scalar add_to(Scalar old, Scalars sent);

}  // namespace assay::reference
