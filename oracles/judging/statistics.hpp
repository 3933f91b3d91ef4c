#pragma once

#include "assay/oracles/judging/judge.hpp"

namespace assay::oracles {

/// What a norm in training left in its running statistics. Those that cannot be judged, as where
/// the back end does not show them, are counted as open.
Judgement judge_statistics(const Program& program, std::size_t step, const Execution& execution,
                           const reference::Values& values, const Conventions& conventions);

}  // namespace assay::oracles
