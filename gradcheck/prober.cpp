#include "assay/gradcheck/prober.hpp"

#include <algorithm>

namespace assay::gradcheck {
namespace {

bool is_unsettled(const Probe& probe) {
  return std::isinf(probe.comparisons.front().measured.uncertainty);
}

void admit_if_jump(Slope& here, const Slope& there) {
  const double gap =
      std::abs(there.value - here.value) - here.uncertainty - there.uncertainty - there.freedom;
  if (!(gap > std::max(std::abs(here.value), std::abs(there.value)) / 4)) return;
  const double low = std::min(here.value - here.freedom, there.value);
  const double high = std::max(here.value + here.freedom, there.value);
  here = {low / 2 + high / 2, here.uncertainty, high / 2 - low / 2};
}

Vector values_of(const Slopes& slopes) {
  Vector values(slopes.of.size());
  std::ranges::transform(slopes.of, values.begin(), &Slope::value);
  return values;
}

}  // namespace

/// Half the digits, but no finer than 2^-20 and no coarser than 2^-10.
double Prober::precision(std::size_t leaf) const {
  return std::ldexp(1.0, -std::clamp(std::min(problem_.digits(leaf), noise_.digits) / 2, 10, 20));
}

/// Moves are powers of two, so that x + h·move is exact.
Move Prober::move_of(std::size_t leaf, std::size_t component) const {
  const double x = std::abs(problem_.x(leaf)[component]);
  const bool has_size =
      std::isfinite(x) && x >= float_format(problem_.leaves()[leaf].value.dtype).smallest_normal();
  return {
      leaf,
      component,
      {(component % 2 == 0 ? -1 : 1) * (has_size ? power_of_two_below(x) : problem_.scale(leaf))}};
}

/// The function's own scale may be 1 where the inputs are tiny, so the ladder can reach that far.
Ladder Prober::ladder(const Move& move, Start start) const {
  const int stored = float_format(problem_.leaves()[move.leaf].value.dtype).digits;
  const int digits = std::min(problem_.digits(move.leaf), noise_.digits);
  const double reach = std::max({1.0, problem_.scale(move.leaf), std::abs(move.by.front())}) /
                       std::abs(move.by.front());
  const int exponent = start == Start::quick && stored >= 24 ? std::min(digits * 3 / 5, 28)
                                                             : std::min(stored - 1, 44);
  return {std::ldexp(1.0, -exponent), 4 * reach, precision(move.leaf) / 4};
}

Probe Prober::run(Move move, const Noise& noise, Start start) {
  Slopes slopes = slopes_along(problem_, {move}, noise, ladder(move, start));
  std::vector<Comparison> comparisons = claims_.compare(move, slopes, precision(move.leaf));
  return {std::move(move), std::move(slopes), std::move(comparisons)};
}

Probe Prober::element(std::size_t leaf, std::size_t component) {
  Probe probe = run(move_of(leaf, component), noise_, Start::quick);
  return is_unsettled(probe) ? run(move_of(leaf, component), noise_, Start::at_rounding) : probe;
}

Probe Prober::block(std::size_t leaf, std::size_t first, std::size_t count, const Vector* signs) {
  Move move{leaf, first, Vector(count)};
  for (std::size_t i = 0; i < count; ++i) {
    const double x = std::abs(problem_.x(leaf)[first + i]);
    const double size =
        std::isfinite(x) && x > problem_.scale(leaf) ? power_of_two_below(x) : problem_.scale(leaf);
    move.by[i] = std::copysign(size, signs != nullptr ? (*signs)[first + i] : random_.sign());
  }
  return run(std::move(move), noise_, Start::quick);
}

Probe Prober::hearing(std::size_t leaf, std::size_t component) {
  const Move move = move_of(leaf, component);
  Noise noise = noise_;
  noise.widen(measure_noise(problem_, {move}, spacing_for(problem_.digits(leaf)), 17));
  for (double& bound : noise.bound) bound *= 2;
  Probe probe = run(move, noise, Start::at_rounding);
  for (const double sign : {1.0, -1.0}) {
    if (!probe.misfits()) return probe;
    const double reach = sign * std::max(2 * coarse_spacing, 2 * probe.slopes.first_change);
    const std::optional<Vector> jump =
        find_jump(problem_, {move}, reach, noise, values_of(probe.slopes));
    if (!jump) continue;
    met_jump_ = true;
    noise.widen(measure_noise(problem_, {move}, reach * 0.61, 13));
    noise.widen({*jump, noise.digits});
    probe = run(move, noise, Start::at_rounding);
    break;
  }
  if (probe.misfits()) admit_neighbours(probe, noise);
  return probe;
}

/// Where elements tie, as in a median, moving one alone shows only part of the kink. A derivative
/// that the function jumps to at points nearby is right too.
void Prober::admit_neighbours(Probe& probe, const Noise& noise) {
  const Move& move = probe.move;
  std::ptrdiff_t equals = 0;
  for (const std::size_t leaf : chosen_places(problem_.leaves()))
    equals += std::ranges::count(problem_.x(leaf), problem_.x(move.leaf)[move.first]);
  if (equals < 2 || problem_.y().size() > 4096) return;
  const Ladder steps = ladder(move, Start::at_rounding);
  for (int tries = 0; tries < 16 && probe.misfits(); ++tries) {
    Problem nearby =
        problem_.shifted(problem_.random_direction(random_), std::sqrt(steps.smallest));
    const Slopes there = slopes_along(nearby, {move}, noise, steps);
    for (std::size_t j = 0; j < there.of.size(); ++j)
      admit_if_jump(probe.slopes.of[j], there.of[j]);
    probe.comparisons = claims_.compare(move, probe.slopes, precision(move.leaf));
  }
}

std::vector<StepError> Prober::errors_by_step(const Probe& probe) {
  const Comparison& worst = probe.worst();
  const double unit = std::abs(probe.move.by.front());
  const auto error_at = [&](double step) {
    const Vector values = problem_.value_at({probe.move}, step);
    const Vector& y = problem_.y();
    const bool has_cotangent = worst.claim != nullptr && !worst.claim->cotangent.empty();
    double rise = has_cotangent ? 0 : values[worst.output] - y[worst.output];
    for (std::size_t j = 0; has_cotangent && j < y.size(); ++j)
      rise += worst.claim->cotangent[j] == 0 ? 0 : worst.claim->cotangent[j] * (values[j] - y[j]);
    return std::abs(rise / step - worst.given) / unit;
  };
  std::vector<StepError> errors;
  const double sign = probe.move.by.front() / unit;
  for (int exponent = std::ilogb(ladder(probe.move, Start::at_rounding).smallest); exponent <= 0;
       exponent += 2) {
    const double step = std::ldexp(1.0, exponent);
    errors.push_back({step * unit, error_at(-sign * step), error_at(sign * step)});
  }
  return errors;
}

}  // namespace assay::gradcheck
