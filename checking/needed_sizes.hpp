// Which sizes a failure depends on, as trials on either side of it show.
#pragma once

#include "assay/checking/judge.hpp"

namespace assay::checking {

struct SizeEvidence {
  std::string name;
  /// With all else as the failing trial has it.
  std::set<std::int64_t> failed, passed;
  bool matters = false;

  /// "t fails at 1, and passes at 2, 3, 4"
  std::string text() const;
};

/// It tries no more once it has done `most_work`. A size that it did not try matters unless it is
/// the least.
std::vector<SizeEvidence> size_evidence(const Problem& problem, Judge& judge, const Trial& trial,
                                        double most_work);

}  // namespace assay::checking
