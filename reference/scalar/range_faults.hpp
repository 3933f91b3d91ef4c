// What an implementation gets if values overflow or are flushed. This is what gives `fragile` a
// size.
#pragma once

#include "assay/reference/scalar/sums.hpp"
#include "assay/reference/scalar/tape.hpp"

namespace assay::reference {

/// Changes a new node as its tape's range fault would.
void suffer_range_fault(Node& node);

/// The same for the node of a sum, whose partial sums can overflow where its total does not.
Scalar with_partial_sums(Node& node, const RunningSum& sum);

/// And for a product, whose large factors multiply to `large`, and whose small ones to `small`.
Scalar with_partial_products(Scalar product, Width large, Width small);

}  // namespace assay::reference
