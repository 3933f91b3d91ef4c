#pragma once

#include "assay/fuzz/findings/finding.hpp"
#include "assay/fuzz/search/plan.hpp"
#include "assay/mutants/mutant.hpp"

namespace assay::mutants {

/// What the gate made of one mutant.
struct Score {
  const Mutant* mutant = nullptr;
  /// The first that fails the gate.
  std::optional<fuzz::Finding> finding;
  /// Up to that finding, or else all that were run.
  std::int64_t cases = 0;
  /// The usual test has no way to reach a part.
  std::optional<bool> fails_usual_test;
};

/// Runs the gate that `plan` describes on each mutant, up to its first finding. The gate's cases
/// are fixed by the seed, and no search knows of the mutant. Only the blocks that never call the
/// mutant's operator or part are left out, since there it is the engine.
std::vector<Score> score(const Mutants& mutants, const fuzz::Plan& plan);

}  // namespace assay::mutants
