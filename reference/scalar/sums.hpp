// The ball of a sum whose terms may be added in any order.
#pragma once

#include <vector>

#include "assay/reference/scalar/ball.hpp"

namespace assay::reference {

class RunningSum {
 public:
  /// `likely_total` needs to know beforehand how many terms there will be.
  explicit RunningSum(std::size_t terms = 0);

  void add(const Ball& term);
  /// It adds (n-1)·u·Σ|xᵢ|, or nothing when every partial sum is representable.
  Ball total(const Precision& precision) const;
  /// The same, but a long sum gets the smaller radius that is all but certain. It takes n steps.
  Ball likely_total(const Precision& precision) const;
  /// Σ|xᵢ|, with each term at the far end of its allowance.
  Width reach() const { return rise_ + fall_; }
  /// The highest and the lowest that a partial sum can get, as magnitudes.
  Width rise() const { return rise_; }
  Width fall() const { return fall_; }

 private:
  bool is_exact(const Precision& precision) const;
  Ball unrounded() const;
  Width worst_error(const Precision& precision) const;
  Width drift(Width largest_sum, const Precision& precision) const;

  Real re_, im_;
  Width radius_ = 0, slack_ = 0, rise_ = 0, fall_ = 0;
  /// The parts of the terms that are finite and not exactly zero.
  std::vector<Width> real_parts_, imaginary_parts_;
  std::int64_t count_ = 0;
  long last_bit_ = std::numeric_limits<Width>::max_exponent - 1;
  bool has_inner_sums_ = false;
  bool keeps_terms_ = false;
};

}  // namespace assay::reference
