// What a user could declare, so that a failing trial passes or is not drawn.
#pragma once

#include "assay/checking/judge.hpp"

namespace assay::checking {

/// The narrowest term that is enough, and that the maker's own arguments meet. Nothing if the
/// failure shows in an ordinary use.
std::optional<Term> cure_for(Problem& problem, Judge& judge, const Trial& trial,
                             const Failure& failure);

/// Whether a finding of a check names a term that cures it.
bool has_cure(const fuzz::Finding& finding);

/// Whether trials under the term still reach all that they reach without it.
bool hides_nothing(const Term& term);

}  // namespace assay::checking
