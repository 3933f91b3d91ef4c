#pragma once

// How far rounding moves a function's values, measured and not taken from the dtype.

#include "assay/gradcheck/problem.hpp"

namespace assay::gradcheck {

struct Noise {
  /// For each output component, the most that rounding is taken to have added.
  Vector bound;
  /// About how many binary digits of the outputs are right.
  int digits = 0;
  /// Whether the outputs changed in the window at all.
  bool saw_change = false;

  void widen(const Noise& other);
};

/// The spacing, as a share of the inputs' size, of a window that sees the rounding of `digits`
/// digits, or of f32's if that is coarser.
double spacing_for(int digits);
/// One that sees 16-bit rounding.
inline constexpr double coarse_spacing = 0x1.3p-6;

/// The deviation of each component from a smooth curve, over equally spaced points.
Vector scatter(const std::function<Vector(double)>& sample, double spacing, int points);

Noise measure_noise(Problem& problem, const Direction& direction, double spacing, int points = 9);

/// Bisects for a jump of the outputs, between the point and `reach` along the direction. The
/// result is each component's jump, if one is far above the noise and the slopes.
std::optional<Vector> find_jump(Problem& problem, const Direction& direction, double reach,
                                const Noise& noise, const Vector& slopes);

}  // namespace assay::gradcheck
