#pragma once

// Measures derivatives along chosen directions, and gives a suspect element a fair hearing.

#include "assay/gradcheck/claims.hpp"

namespace assay::gradcheck {

struct Probe {
  Move move;
  Slopes slopes;
  std::vector<Comparison> comparisons;

  const Comparison& worst() const { return worst_of(comparisons); }
  bool misfits() const { return worst().error() > 1; }
};

class Prober {
 public:
  Prober(Problem& problem, const Claims& claims, Noise noise, Random& random)
      : problem_(problem), claims_(claims), noise_(std::move(noise)), random_(random) {}

  Probe element(std::size_t leaf, std::size_t component);
  /// A run of components at once, with random signs, or with those of `signs`.
  Probe block(std::size_t leaf, std::size_t first, std::size_t count,
              const Vector* signs = nullptr);
  /// An element again, with the noise measured along it, and with any jump or tie taken in.
  Probe hearing(std::size_t leaf, std::size_t component);

  /// Whether a hearing found that the function rounds more coarsely than was measured.
  bool met_jump() const { return met_jump_; }
  /// The share of a derivative below which an error counts as rounding.
  double precision(std::size_t leaf) const;
  std::vector<StepError> errors_by_step(const Probe& probe);

 private:
  enum class Start { quick, at_rounding };

  Move move_of(std::size_t leaf, std::size_t component) const;
  Ladder ladder(const Move& move, Start start) const;
  Probe run(Move move, const Noise& noise, Start start);
  void admit_neighbours(Probe& probe, const Noise& noise);

  Problem& problem_;
  const Claims& claims_;
  Noise noise_;
  Random& random_;
  bool met_jump_ = false;
};

}  // namespace assay::gradcheck
