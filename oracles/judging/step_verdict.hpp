#pragma once

#include <span>

#include "assay/oracles/judging/judge.hpp"

namespace assay::oracles {

/// A step as a back end met it.
struct StepContext {
  const Program& program;
  std::size_t step;
  const reference::Values& values;
  const Conventions& conventions;
};

/// The verdict on the results that a valid step gave.
Judgement judge_results(const StepContext& context, const reference::Truth& truth,
                        std::span<const Literal> results);

}  // namespace assay::oracles
