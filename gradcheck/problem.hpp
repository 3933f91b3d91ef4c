#pragma once

// A function at one point, and the lines through that point.

#include <set>

#include "assay/gradcheck/components.hpp"
#include "assay/gradcheck/report.hpp"

namespace assay::gradcheck {

/// Ends a check with its verdict.
struct Ended : std::runtime_error {
  Ended(Outcome outcome, const std::string& reason)
      : std::runtime_error(reason), outcome(outcome) {}
  Outcome outcome;
};

/// How far each of a run of components moves for a step of 1.
struct Move {
  std::size_t leaf;
  std::size_t first;
  Vector by;
};

using Direction = std::vector<Move>;

/// Throws BadFunction if the function fails.
Answer evaluate(const Function& function, const Leaves& inputs);
/// Ends the check if the call fails, or gives a derivative of another shape than `like`.
Answer differentiate(const Function& function, const Call& call, const Tensors& like,
                     const std::vector<std::string>& names);

class Problem {
 public:
  /// Ends the check if the function is random, modifies an input, or gives NaN.
  Problem(Function function, Leaves inputs);

  const Leaves& leaves() const { return leaves_; }
  const Vector& x(std::size_t leaf) const { return x_[leaf]; }
  /// A power of two near the size of a leaf's elements.
  double scale(std::size_t leaf) const { return scales_[leaf]; }
  const Tensors& outputs() const { return at_point_.outputs; }
  /// The components of all outputs.
  const Vector& y() const { return y_; }
  std::string output_name(std::size_t component) const;
  /// The fewest digits among the dtypes of a leaf and the outputs.
  int digits(std::size_t leaf) const;
  std::int64_t evaluations() const { return evaluations_; }

  /// Every `wrt` component moves by about its own size.
  Direction random_direction(Random& random) const;
  Leaves moved(const Direction& direction, double step) const;
  /// How much of a step is left after rounding, for a direction of one component. Else 1.
  double share_taken(const Direction& direction, double step) const;
  /// NaN where the function refuses the point.
  Vector value_at(const Direction& direction, double step);
  /// The same problem at a point nearby.
  Problem shifted(const Direction& direction, double step) const {
    return {function_, moved(direction, step)};
  }

  /// For each leaf, its gradient, which is empty unless it is `wrt`.
  std::vector<Vector> gradients(const Leaves& inputs, Tensors cotangents);
  Vector tangents(const Direction& direction);

 private:
  void check_outputs(const Tensors& again, Outcome outcome, std::string_view cause) const;

  Function function_;
  Leaves leaves_;
  std::vector<Vector> x_;
  Vector scales_;
  Answer at_point_;
  Vector y_;
  std::int64_t evaluations_ = 0;
  std::set<std::string_view> modes_compared_;
};

/// The largest power of two that is not above a positive number.
inline double power_of_two_below(double magnitude) {
  return std::ldexp(1.0, std::ilogb(magnitude));
}

}  // namespace assay::gradcheck
