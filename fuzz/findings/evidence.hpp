#pragma once

#include <span>

#include "assay/fuzz/findings/failure.hpp"
#include "assay/fuzz/findings/finding.hpp"

namespace assay::fuzz {

/// A finding for a failure as it stands, with what the witnesses give at the same place. The
/// subject runs it again, and the finding is flaky if it then passes.
Finding describe(const Failure& failure, const Subject& subject, std::span<const Subject> witnesses,
                 std::uint64_t seed);

/// A finding for what is no program, such as a node of a model. `element` names the one at fault.
Finding describe(const oracles::Judgement& judgement, const std::string& element, Origin origin);

/// "off by 5e-09, 67 million times what rounding allows". It is empty for NaN and infinities.
std::string error_text(long double distance, long double allowance);

}  // namespace assay::fuzz
