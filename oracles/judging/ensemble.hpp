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

/// How far past the samples' moments a right result may lie.
struct Strictness {
  /// In standard deviations of the samples.
  double deviations;
  /// The factor on their root mean square.
  double spread;
};

/// Student's t with 32 degrees of freedom exceeds 8.9 with a chance of 4e-10.
inline constexpr Strictness judged_once{8.9, 4};
/// For a misfit that counts only if it comes again on two of three other draws, which cubes its
/// chance. Three times the samples' errors is what nine roundings for each of theirs would give.
inline constexpr Strictness drawn_again{4, 3};

/// All elements may lean one way by `least_bias`. `least` stands in for samples that show less.
Moments limits_of(std::span<const Moments> samples, double least_bias, const Moments& least,
                  const Strictness& strictness);

std::string bias_phrase(const Moments& seen, const Moments& limits);
std::string spread_phrase(const Moments& seen, const Moments& limits);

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

  Moments limits() const;
  /// A phrase for each moment that is past its limit.
  std::vector<std::string> misfits(const Moments& seen) const;

 private:
  std::vector<double> truth_;
  double roundoff_;
  double size_;
  bool has_enough_elements_;
  std::vector<Moments> samples_;
};

}  // namespace assay::oracles
