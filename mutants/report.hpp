#pragma once

#include "assay/mutants/score.hpp"

namespace assay::mutants {

struct Report {
  std::vector<Score> faults, variants;

  /// No variant raised a finding, and at most one fault in 50 was missed.
  bool passes() const;
  std::string text() const;
  std::string json() const;
};

}  // namespace assay::mutants
