// Judges a trial under the configurations that a Triton kernel's autotuner may choose.
#pragma once

#include <functional>

#include "assay/checking/judge.hpp"

namespace assay::checking {

/// Where nothing is autotuned, it is the one judgement that `judge` gives.
Judgement across_tunings(const Trial& trial, Depth depth,
                         const std::function<Judgement(const Tuning&, Depth)>& judge);

}  // namespace assay::checking
