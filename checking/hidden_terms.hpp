// The size of terms that may cancel in a result, and that no sample shows.
#pragma once

#include "assay/checking/expectation.hpp"

namespace assay::checking {

/// Enough of an array's numbers to tell its size.
inline constexpr std::size_t telling_numbers = 1024;

/// Hard values may cancel, so the sizes are those of the plain trial, grown as the arguments have.
class HiddenTerms {
 public:
  HiddenTerms() = default;
  /// From the plain trial.
  HiddenTerms(const Call& call, const Expectation& expected);

  /// For each expected result.
  std::vector<double> of(const Call& call, const Expectation& expected) const;

 private:
  double of(const Call& call, const Expectation& expected, const Expected& result,
            double terms) const;

  /// The root mean squares of the plain trial's results, and of its largest terms.
  std::map<Key, double> usual_sizes_;
  double usual_terms_ = 0;
};

}  // namespace assay::checking
