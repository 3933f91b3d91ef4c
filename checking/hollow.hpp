// Watches a Triton kernel's offsets at sizes that are too large to be run whole.
#pragma once

#include "assay/checking/judgement.hpp"

namespace assay::checking {

/// At the largest sizes, if the trial that came `nearest` to those had to be smaller.
std::optional<Trial> hollow_trial(const Problem& problem, const Trial& plain, const Sizes& nearest);

/// Its large tensors are zeros in reserved memory, and only the corners of each grid run. So only
/// an offset that wraps is a failure.
Judgement judge_hollow(const Problem& problem, const Trial& trial, const Tuning& tuning);
std::string hollow_script(const Problem& problem, const Trial& trial, const Failure& failure,
                          const std::string& data_file);

/// What the report says of a hollow trial that did not fail.
std::string hollow_note(const Trial& trial, const Judgement& judgement);

}  // namespace assay::checking
