// How far a layer of a model is from its truth, beside what rounding explains.
#pragma once

#include "assay/oracles/samples/comparison.hpp"

namespace assay::checking {

/// Of the output, and of the derivative, that came nearest to its limit.
struct Deviations {
  std::optional<oracles::Deviation> output, derivative;

  void add(const std::optional<oracles::Deviation>& deviation, bool is_derivative) {
    auto& worst = is_derivative ? derivative : output;
    if (deviation &&
        (!worst || deviation->seen * worst->allowed > worst->seen * deviation->allowed))
      worst = deviation;
  }
};

/// One layer of a model, over all its calls in a trial.
struct LayerRow {
  /// That of the whole model is empty.
  std::string name;
  /// Whether its own code was judged apart from its children.
  bool is_own_code = false;
  Verdict verdict = Verdict::ok;
  Deviations deviations;
};

}  // namespace assay::checking
