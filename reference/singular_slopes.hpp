#pragma once

// The first derivative of one elementwise step, at a pole, an infinity or NaN, or outside a domain.

#include "assay/reference/evaluate.hpp"

namespace assay::reference {

/// A derivative step as IEEE arithmetic works it out.
struct Slopes {
  Truth truth;
  /// Its formula selects among pieces, as `relu` does.
  bool has_pieces = false;
};
using SlopesAt = std::function<Slopes(const Lookup&, Infinities)>;

/// Gives the unknown elements of such a step their choices, which docs/judge.md lists. Any other
/// step is left as it is.
void close_singular_slopes(Truth& truth, const Program& program, std::size_t step,
                           const Lookup& values, const SlopesAt& slopes_at);

}  // namespace assay::reference
