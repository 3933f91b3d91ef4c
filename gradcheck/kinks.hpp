// Inputs with zeros and with ties, at which gradients often go wrong.
#pragma once

#include "assay/gradcheck/components.hpp"

namespace assay::gradcheck {

/// About a third of the elements become zero. An input that is all positive may have to be so.
Leaves with_zeros(Leaves inputs, Random& random);

/// `function`, with some elements of each input, and the largest and the least, made copies of a
/// neighbour. Tied elements then move together, so it has no kink there: however a gradient is
/// shared among them, the shares must add up.
Function with_ties(const Function& function, const Leaves& inputs, Random& random);

}  // namespace assay::gradcheck
