#pragma once

// What the function's own derivatives say, held against slopes.

#include "assay/gradcheck/differences.hpp"

namespace assay::gradcheck {

/// The gradients under one cotangent.
struct Claim {
  enum class Kind { random, strided, constant, row };

  Kind kind;
  /// For a row, nothing: the cotangent is 1 at `row` and 0 elsewhere.
  Vector cotangent;
  std::size_t row = 0;
  /// By leaf.
  std::vector<Vector> gradients;
};

/// One derivative along one direction, as given and as measured.
struct Comparison {
  /// Null for forward mode, where `output` says which component.
  const Claim* claim = nullptr;
  std::size_t output = 0;
  double given = 0;
  Slope measured;

  double width() const { return measured.uncertainty + measured.freedom; }
  /// Over 1 is a misfit.
  double error() const;
  double excess() const {
    return error() > 1 ? std::fmin(std::abs(given - measured.value), HUGE_VAL) : 0;
  }
};

class Claims {
 public:
  /// `with_rows` also asks for the whole Jacobian, row by row.
  Claims(Problem& problem, bool is_forward, bool with_rows, double spacing, Random& random);

  /// In forward mode it has a cotangent but no gradients.
  const Claim& first() const { return claims_.front(); }
  bool is_forward() const { return is_forward_; }
  /// The size of a leaf's gradient under the first cotangent, and that of its rounding error.
  double typical(std::size_t leaf) const { return typical_[leaf]; }
  double typical_noise(std::size_t leaf) const { return root_mean_square(noise_[leaf]); }
  double noise(std::size_t leaf, std::size_t component) const { return noise_[leaf][component]; }

  /// The first cotangent's comparison comes first.
  std::vector<Comparison> compare(const Move& move, const Slopes& slopes, double precision) const;

 private:
  void add(Claim::Kind kind, Tensors cotangents, std::size_t row = 0);
  void measure_noise(double spacing, Random& random);
  Comparison compare(const Claim& claim, const Move& move, const Slopes& slopes,
                     double precision) const;

  Problem& problem_;
  bool is_forward_;
  std::vector<Claim> claims_;
  /// By leaf: the most that rounding is taken to have added to each component of a gradient.
  std::vector<Vector> noise_;
  Vector typical_;
};

const Comparison& worst_of(const std::vector<Comparison>& comparisons);

}  // namespace assay::gradcheck
