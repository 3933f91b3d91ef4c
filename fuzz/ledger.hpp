#pragma once

#include <map>
#include <vector>

#include "assay/fuzz/finding.hpp"
#include "assay/fuzz/tally.hpp"

namespace assay::fuzz {

/// What is known of one back end.
struct Record {
  oracles::Declaration declaration;
  Tally tally;
  std::vector<Finding> findings;
};

/// Turns one back end's failures into findings, one for each id.
class Ledger {
 public:
  /// A failure that a known finding may explain is shrunk on its 1st, 2nd, 4th, 8th... occurrence
  /// only. So a common defect costs little, and a neighbour that it hides still comes out.
  /// With `hurried`, it is not shrunk at all. `witnesses` are asked what they give.
  /// Returns the finding if it is new or became simpler.
  Finding* enter(const Failure& raw, const Subject& subject, std::span<const Subject> witnesses,
                 bool hurried, const std::function<bool()>& must_stop);

  const std::vector<Finding>& findings() const { return findings_; }

 private:
  std::vector<Finding> findings_;
  std::vector<Traits> traits_;
  std::map<std::string, std::uint64_t> occurrences_;
};

/// A finding for a failure as it stands.
Finding describe(Failure failure, const Subject& subject, std::span<const Subject> witnesses);

}  // namespace assay::fuzz
