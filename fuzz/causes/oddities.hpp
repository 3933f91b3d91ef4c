// What is unusual in a finding's case.
#pragma once

#include "assay/core/program.hpp"
#include "assay/fuzz/findings/finding.hpp"

namespace assay::fuzz {

/// The words of `Profile::oddities`.
std::set<std::string> oddities_of(const Program& program, const std::optional<Rate>& ordinary);

/// Whether an inexact input has an extreme value.
bool has_extreme_values(const Program& program);

}  // namespace assay::fuzz
