#pragma once

#include <span>

#include "assay/oracles/judging/second_opinions.hpp"

namespace assay::oracles {

/// The verdict, if the number, a dtype or a shape of the results is not the true one.
std::optional<Judgement> wrong_form(const reference::Truth& truth,
                                    std::span<const Literal> results);

/// The verdict on the results that a valid step gave.
Judgement judge_results(const StepContext& context, const reference::Truth& truth,
                        std::span<const Literal> results);

/// The same, for a caller who judges many answers to one step.
Judgement judge_results(const StepContext& context, const reference::Truth& truth,
                        std::span<const Literal> results, SecondOpinions& opinions);

}  // namespace assay::oracles
