#pragma once

#include <map>
#include <optional>
#include <vector>

#include "assay/reference/evaluate.hpp"

namespace assay::oracles {

/// The truth of a step, with all that the reference read for it.
class KeptTruth {
 public:
  /// Throws as `reference::evaluate` does.
  KeptTruth(const Program& program, std::size_t step, const reference::Values& values,
            Conventions conventions);

  const reference::Truth& truth() const { return truth_; }
  /// Whether the same step would have this truth again.
  bool holds_for(const reference::Values& values, const Conventions& conventions) const;

 private:
  Conventions conventions_;
  std::vector<std::pair<std::string, std::optional<Literal>>> read_;
  reference::Truth truth_;
};

/// What the generator worked out to see that its steps are valid, so that the judge need not.
class Foresight {
 public:
  /// The step had all its operands. If it is a derivative, this serves its program alone.
  void keep(Step step, KeptTruth truth);
  std::optional<KeptTruth> take(const Step& step, const reference::Values& values,
                                const Conventions& conventions);
  void forget() { kept_.clear(); }

 private:
  /// By the name of the step's first result.
  std::multimap<std::string, std::pair<Step, KeptTruth>> kept_;
};

}  // namespace assay::oracles
