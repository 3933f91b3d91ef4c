// The tests on all elements of a result together: their bias, and their root mean square. A bound
// on each element must cover its worst case, and so misses a small error that they all share.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace assay::oracles {

/// Let a right formula have twice the samples' root mean square. The chance that n independent
/// errors show four times it is (4·e⁻³)^(n/2) at most (Chernoff), which is under 1e-10 from n = 29.
/// Equal values round alike, so only distinct ones count.
inline constexpr std::size_t fewest_distinct_elements = 32;

struct Moments {
  /// The c for which the errors are closest to c times the truth.
  double bias = 0;
  double root_mean_square = 0;
};

/// What the errors of a right implementation look like, learnt from samples of them.
class Ensemble {
 public:
  /// The limits are estimates until there are this many. Only a misfit needs them all.
  static constexpr int enough_samples = 32;

  /// `roundoff` is the relative error of one rounding of the result.
  Ensemble(std::vector<double> truth, double roundoff);

  /// An error that is not finite counts as 0.
  Moments moments_of(std::span<const double> errors) const;

  void add_sample(std::span<const double> errors);
  int samples() const { return static_cast<int>(samples_.size()); }
  /// Errors that a right implementation has, and that the samples lack.
  void add_known(const Moments& known) { known_ = known; }

  Moments limits() const;
  /// A phrase for each moment that is past its limit.
  std::vector<std::string> misfits(const Moments& seen) const;

 private:
  std::vector<double> truth_;
  double roundoff_;
  double size_;
  bool has_enough_elements_;
  std::vector<Moments> samples_;
  Moments known_;
};

}  // namespace assay::oracles
