#include "assay/gradcheck/differences.hpp"

#include <algorithm>
#include <utility>

namespace assay::gradcheck {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

/// One output component on one side. The intervals of successive steps are intersected, from the
/// smallest step up, until one disagrees: larger steps then reach past some feature.
struct Side {
  double low = -infinity;
  double high = infinity;
  /// D(h) = (f(h) - f(0)) / h at the last step.
  double quotient = NAN;
  /// R(h) = 2·D(h) - D(2h), whose error is of second order, at the last two steps.
  double extrapolated = NAN;
  double before = NAN;
  bool has_changed = false;
  /// Its differences did not settle even at the smallest steps, as at a jump or a pole.
  bool diverges = false;
  bool is_done = false;

  double middle() const { return low / 2 + high / 2; }
  double radius() const { return high / 2 - low / 2; }

  void narrow(double value, double error) {
    is_done = value + error < low || value - error > high;
    if (is_done) return;
    low = std::max(low, value - error);
    high = std::min(high, value + error);
  }

  /// R(h) weighs three values by 3/2h, 4/2h and 1/2h, so its rounding error is 4·noise/h. If its
  /// truncation error is c·h², then R(2h) - R(h) is 3 times that, and R(h) - R(h/2) is 3/4 of it.
  /// Both are used, since either can vanish by chance.
  void take(double rise, double step, double noise) {
    is_done = !std::isfinite(rise);
    if (is_done) return;
    has_changed |= rise != 0;
    if (!has_changed) narrow(0, 2 * noise / std::abs(step));
    const double next = 2 * quotient - rise / step;
    if (has_changed && !std::isnan(extrapolated)) {
      const double truncation =
          std::fmax(std::abs(next - extrapolated), 1.5 * std::abs(extrapolated - before));
      const double rounding = 4 * noise / std::abs(step / 4);
      const bool is_first = std::isinf(low);
      if (is_first && truncation > 4 * rounding && truncation > std::abs(extrapolated) / 8) {
        is_done = diverges = true;
      } else if (is_first || !std::isnan(before)) {
        narrow(extrapolated, truncation + rounding);
        is_done |= truncation > 4 * rounding && truncation > 4 * radius();
      }
    }
    quotient = rise / step;
    before = std::exchange(extrapolated, next);
  }

  void restart() { quotient = extrapolated = before = NAN; }
};

/// A side that soon met a kink is far wider than the other. One outside the domain says nothing.
Slope joined(const Side& left, const Side& right) {
  const bool has_left = std::isfinite(left.low);
  const bool has_right = std::isfinite(right.low);
  if (left.diverges || right.diverges || (!has_left && !has_right)) return {0, infinity};
  if (!has_left || !has_right) {
    const Side& only = has_left ? left : right;
    return {only.middle(), only.radius()};
  }
  const double low = std::min(left.low, right.low);
  const double high = std::max(left.high, right.high);
  const double radius = high / 2 - low / 2;
  const double sharper = std::min(left.radius(), right.radius());
  return radius > 8 * sharper ? Slope{low / 2 + high / 2, sharper, radius - sharper}
                              : Slope{low / 2 + high / 2, radius};
}

/// A component that stays flat beside others that move is independent of the direction.
bool finish_resolved(std::vector<Side>& sides, double precision) {
  double steepest = 0;
  for (const Side& side : sides)
    steepest = std::fmax(steepest, std::abs(side.middle()) - side.radius());
  bool all_done = true;
  for (Side& side : sides) {
    const double scale =
        side.has_changed ? std::fmax(std::abs(side.middle()), steepest / 1024) : steepest;
    side.is_done |= steepest > 0 && side.radius() <= precision * scale;
    all_done &= side.is_done;
  }
  return all_done;
}

std::vector<Side> climb(Problem& problem, const Direction& direction, const Noise& noise,
                        const Ladder& ladder, double sign, double& first_change) {
  const Vector& y = problem.y();
  std::vector<Side> sides(y.size());
  bool has_changed = false;
  double step = ladder.smallest;
  while (step <= ladder.largest) {
    const Vector values = problem.value_at(direction, sign * step);
    const double share = problem.share_taken(direction, sign * step);
    for (std::size_t j = 0; j < y.size(); ++j) {
      if (!sides[j].is_done) sides[j].take((values[j] - y[j]) / share, sign * step, noise.bound[j]);
      has_changed |= sides[j].has_changed;
    }
    if (has_changed && (first_change == 0 || step < first_change)) first_change = step;
    if (finish_resolved(sides, ladder.precision)) break;
    // While nothing moves there is nothing to extrapolate, so the ladder takes long strides.
    if (!has_changed) std::ranges::for_each(sides, &Side::restart);
    step *= has_changed ? 2 : 8;
  }
  return sides;
}

}  // namespace

Slopes slopes_along(Problem& problem, const Direction& direction, const Noise& noise,
                    const Ladder& ladder) {
  Slopes slopes;
  const std::vector<Side> left = climb(problem, direction, noise, ladder, -1, slopes.first_change);
  const std::vector<Side> right = climb(problem, direction, noise, ladder, 1, slopes.first_change);
  slopes.of.reserve(left.size());
  for (std::size_t j = 0; j < left.size(); ++j) {
    slopes.of.push_back(joined(left[j], right[j]));
    slopes.changed.push_back(left[j].has_changed || right[j].has_changed);
  }
  return slopes;
}

}  // namespace assay::gradcheck
