#include "assay/gradcheck/noise.hpp"

#include <algorithm>
#include <deque>

namespace assay::gradcheck {

namespace {

/// With each increment an odd number of last places, the points are not rounded, and what is
/// measured is the function's own rounding.
Direction on_grid(const Problem& problem, Direction direction, double spacing) {
  for (auto& [leaf, first, by] : direction) {
    const int digits = float_format(problem.leaves()[leaf].value.dtype).digits;
    for (std::size_t i = 0; i < by.size(); ++i) {
      const double size = std::abs(problem.x(leaf)[first + i]) + std::abs(32 * spacing * by[i]);
      if (!std::isnormal(size)) continue;
      const double last_place = std::ldexp(power_of_two_below(size), 1 - digits);
      by[i] = (2 * std::floor(spacing * by[i] / last_place / 2) + 1) * last_place / spacing;
    }
  }
  return direction;
}

}  // namespace

void Noise::widen(const Noise& other) {
  std::ranges::transform(bound, other.bound, bound.begin(),
                         [](double a, double b) { return std::max(a, b); });
  digits = std::min(digits, other.digits);
}

/// The factor is no power of two, so that each point rounds in its own way.
double spacing_for(int digits) {
  return digits < 24 ? std::ldexp(2.37, 1 - digits) : 0x1.3c6ef372fe94fp-18;
}

/// Moré and Wild's estimate. A fourth difference removes a cubic, and multiplies the variance of
/// independent errors by 1 + 16 + 36 + 16 + 1 = 70.
Vector scatter(const std::function<Vector(double)>& sample, double spacing, int points) {
  std::deque<Vector> f;
  std::vector<long double> squares;
  for (int point = 1; point <= points; ++point) {
    f.push_back(sample(point * spacing));
    if (f.size() < 5) continue;
    squares.resize(f[0].size());
    for (std::size_t j = 0; j < squares.size(); ++j) {
      const long double difference = (f[0][j] - f[2][j]) + (f[4][j] - f[2][j]) -
                                     4 * ((f[1][j] - f[2][j]) + (f[3][j] - f[2][j]));
      if (std::isfinite(difference)) squares[j] += difference * difference;
    }
    f.pop_front();
  }
  Vector deviations(squares.size());
  std::ranges::transform(squares, deviations.begin(), [&](long double sum) {
    return static_cast<double>(std::sqrt(sum / (70 * (points - 4))));
  });
  return deviations;
}

/// The bound is four deviations, and the last rounding once more in case the window missed it.
Noise measure_noise(Problem& problem, const Direction& direction, double spacing, int points) {
  Noise noise;
  const Direction exact = on_grid(problem, direction, spacing);
  const auto sample = [&](double step) {
    Vector values = problem.value_at(exact, step);
    noise.saw_change |= values != problem.y();
    return values;
  };
  noise.bound = scatter(sample, spacing, points);
  Vector shares;
  std::size_t j = 0;
  for (const Literal& output : problem.outputs()) {
    const FloatFormat format = float_format(output.dtype);
    for (const std::size_t end = j + component_count(output); j < end; ++j) {
      const double size = std::abs(problem.y()[j]);
      noise.bound[j] =
          4 * noise.bound[j] + format.unit_roundoff() * size + format.smallest_subnormal();
      if (std::isnormal(size)) shares.push_back(noise.bound[j] / size);
    }
  }
  const auto middle = shares.begin() + std::ssize(shares) / 2;
  std::ranges::nth_element(shares, middle);
  noise.digits = shares.empty() ? 53 : std::clamp(2 - std::ilogb(*middle), 8, 53);
  return noise;
}

/// Each round keeps the half that the slopes explain less. What a smooth function leaves
/// unexplained halves with the interval, and a jump stays.
std::optional<Vector> find_jump(Problem& problem, const Direction& direction, double reach,
                                const Noise& noise, const Vector& slopes) {
  constexpr int rounds = 16;
  const auto unexplained = [&](const Vector& from, const Vector& to, double length) {
    double most = 0;
    for (std::size_t j = 0; j < from.size(); ++j)
      most = std::fmax(most, std::abs(to[j] - from[j] - slopes[j] * length) / noise.bound[j]);
    return most;
  };
  double start = 0;
  Vector first = problem.y();
  Vector last = problem.value_at(direction, reach);
  double earlier = 0;
  for (int round = 0; round < rounds; ++round) {
    if (round == rounds - 4) earlier = unexplained(first, last, reach);
    reach /= 2;
    Vector middle = problem.value_at(direction, start + reach);
    const bool keeps_first = unexplained(first, middle, reach) >= unexplained(middle, last, reach);
    (keeps_first ? last : first) = std::move(middle);
    start += keeps_first ? 0 : reach;
  }
  const double left = unexplained(first, last, reach);
  if (!(left > 4 && left > earlier / 2)) return std::nullopt;
  std::ranges::transform(first, last, first.begin(), [](double a, double b) {
    return std::isfinite(b - a) ? std::abs(b - a) : 0;
  });
  return first;
}

}  // namespace assay::gradcheck
