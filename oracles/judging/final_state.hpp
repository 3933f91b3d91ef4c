#pragma once

#include "assay/oracles/judging/judge.hpp"

namespace assay::oracles {

/// What the judge found in a storage or a result, when the program had ended.
struct FinalJudgement {
  /// The steps that wrote there. If none did, the one that is blamed in their place.
  std::vector<std::size_t> steps;
  Judgement judgement;
};

/// Judges the final contents of every storage, and which results alias what. Every step finished.
std::vector<FinalJudgement> judge_final_state(const Program& program, const Aftermath& aftermath,
                                              const reference::Values& values,
                                              const Conventions& conventions);

}  // namespace assay::oracles
