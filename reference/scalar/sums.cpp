#include "assay/reference/scalar/sums.hpp"

#include <algorithm>
#include <cmath>

namespace assay::reference {
namespace {

constexpr std::int64_t fewest_for_chance = 32;

/// Independent errors of at most e each exceed λ·√n·e with a chance of 2·exp(-λ²/2) at most. At 9
/// that is 5e-18, and so under 1e-9 for all the sums of the largest step.
constexpr Width hoeffding_factor = 9;

/// A partial sum that is a multiple of `step` takes a term with the error that rounding the term
/// itself to such a multiple has. This is the most that those errors add up to over a run of terms.
Width drift_at(const std::vector<Width>& terms, Width step) {
  double sum = 0, highest = 0, lowest = 0;
  const Width inverse = 1 / step;
  for (const Width term : terms) {
    // Adding 1.5·2^63 rounds to a whole number, and far faster than rint does.
    const Width steps = term * inverse,
                whole = std::abs(steps) < 0x1p62 ? steps + 0x3p62L - 0x3p62L : steps;
    sum += static_cast<double>(steps - whole);
    highest = std::max(highest, sum);
    lowest = std::min(lowest, sum);
  }
  return (highest - lowest) * step;
}

/// √Σm², over the groups of m equal terms, which may all err alike. It is √n if all differ.
Width independent_count_root(const std::vector<Width>& wide) {
  std::vector<double> terms(wide.begin(), wide.end());
  std::ranges::sort(terms);
  double squares = 0, equal = 0;
  for (std::size_t i = 0; i < terms.size(); ++i) {
    equal = i > 0 && terms[i] == terms[i - 1] ? equal + 1 : 1;
    squares += 2 * equal - 1;
  }
  return std::sqrt(squares);
}

}  // namespace

RunningSum::RunningSum(std::size_t terms) : keeps_terms_(terms >= fewest_for_chance) {}

void RunningSum::add(const Ball& term) {
  re_ = re_ + term.re;
  if (!term.im.is_zero()) im_ = im_ + term.im;
  radius_ += term.radius;
  slack_ += term.slack;
  if (!term.is_finite() || (term.is_zero() && term.is_exact())) return;
  (term.centre < 0 && term.im.is_zero() ? fall_ : rise_) += term.magnitude() + term.allowance();
  ++count_;
  has_inner_sums_ |= term.has_inner_sums;
  if (!term.re.is_zero()) last_bit_ = std::min(last_bit_, term.re.last_bit());
  if (!term.im.is_zero()) last_bit_ = std::min(last_bit_, term.im.last_bit());
  if (keeps_terms_) real_parts_.push_back(term.centre);
  if (keeps_terms_ && !term.im.is_zero()) imaginary_parts_.push_back(term.im.approximate());
}

/// Multiples of 2^k whose magnitudes add up to at most 2^(k + digits) have exact partial sums.
bool RunningSum::is_exact(const Precision& precision) const {
  if (radius_ > 0 || slack_ > 0) return false;
  // A complex product's real terms have at most one lower bit than it has, as in (1 + i)² = 2i.
  const Width step = std::ldexp(has_inner_sums_ ? Width{0.5} : 1, static_cast<int>(last_bit_));
  return step >= precision.quantum &&
         reach() <= std::min(step / precision.unit_roundoff, precision.largest);
}

Ball RunningSum::unrounded() const {
  Ball result(re_, im_);
  const bool is_complex_and_infinite = !im_.is_zero() && !result.is_finite();
  if (!(radius_ + slack_ < unbounded) || is_complex_and_infinite) return Ball::unknown();
  if (!result.is_finite()) return result;
  result.radius = radius_;
  result.slack = slack_;
  return result;
}

Width RunningSum::worst_error(const Precision& precision) const {
  const Width underflow = precision.flushes ? precision.quantum : 0;
  return static_cast<Width>(count_ - 1) * (precision.unit_roundoff * reach() + underflow);
}

Ball RunningSum::total(const Precision& precision) const {
  Ball result = unrounded();
  if (count_ < 2 || !result.is_finite()) return result;
  // One addition errs by u·|result| at most, which is tighter where the two terms cancel.
  if ((count_ == 2 && !has_inner_sums_) || !precision.allowances.has(Allowance::any_order)) {
    const bool lost_digits = result.is_exact() && std::ilogb(reach()) - last_bit_ >= Real::bits;
    return lost_digits ? with_error(result, 1, precision) : rounded(result, precision);
  }
  return is_exact(precision) ? result : widened(result, worst_error(precision), precision);
}

/// Of every binade that a partial sum can lie in, down to where n errors are as one chance error.
Width RunningSum::drift(Width largest_sum, const Precision& precision) const {
  const Width coarsest = std::ldexp(2 * precision.unit_roundoff, std::ilogb(largest_sum));
  const int binades = std::ilogb(std::sqrt(static_cast<Width>(count_))) + 1;
  Width total = 0;
  for (int binade = 0; binade < binades; ++binade) {
    const Width step = std::ldexp(coarsest, -binade);
    total += drift_at(real_parts_, step) + drift_at(imaginary_parts_, step);
  }
  return total + static_cast<Width>(count_) * std::ldexp(coarsest, -binades - 1);
}

Ball RunningSum::likely_total(const Precision& precision) const {
  Ball result = unrounded();
  if (!keeps_terms_ || count_ < fewest_for_chance || !result.is_finite() || result.is_unknown() ||
      is_exact(precision) || !precision.allowances.has(Allowance::any_order))
    return total(precision);
  const Width largest_sum = imaginary_parts_.empty() ? std::max(rise_, fall_) : reach();
  const Width chance =
      std::max(independent_count_root(real_parts_), independent_count_root(imaginary_parts_)) *
      precision.unit_roundoff * largest_sum;
  const Width underflow = precision.flushes ? static_cast<Width>(count_) * precision.quantum : 0;
  // Twice the drift is allowed, since the order may put like terms side by side.
  const Width leaning = 2 * drift(largest_sum, precision) / radii_allowed + underflow;
  if (leaning + hoeffding_factor * chance / radii_allowed >= worst_error(precision))
    return total(precision);
  result = widened(result, leaning, precision, true);
  result.radius += hoeffding_factor * chance / radii_allowed;
  Noise* noise = precision.noise;
  return noise == nullptr ? result
                          : moved(result, chance * noise->fresh(), chance * noise->fresh());
}

}  // namespace assay::reference
