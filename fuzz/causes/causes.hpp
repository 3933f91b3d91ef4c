// Ranks findings by their harm, and groups them by their likely cause.
#pragma once

#include <span>

#include "assay/fuzz/causes/known.hpp"
#include "assay/fuzz/search/outcome.hpp"

namespace assay::fuzz {

/// Gives each finding its profile, its known defect and its cause. The causes then stand in the
/// order of their gravest findings, and each one's findings together. With `gathers`, a finding
/// that is only another case of one that is as grave goes among its `related`.
void arrange(Record& record, const KnownDefects& known, bool gathers = true);

/// The findings of one cause, the gravest first. All are open or not, and accepted or not.
using Cause = std::span<const Finding>;

/// Of a record that is arranged.
std::vector<Cause> causes_of(const Record& record);

}  // namespace assay::fuzz
