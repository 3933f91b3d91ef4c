#include "assay/gradcheck/claims.hpp"

#include <algorithm>

namespace assay::gradcheck {
namespace {

using Kind = Claim::Kind;

/// A bound on a sum of errors. With signs that are random and independent of the errors, it passes
/// 3·√Σeᵢ² with a chance of 2% at most (Hoeffding), even if every error is at its bound.
class ErrorSum {
 public:
  void add(long double error) {
    sum_ += std::abs(error);
    squares_ += error * error;
  }
  double bound(bool signs_are_random) const {
    return static_cast<double>(signs_are_random ? std::min(sum_, 3 * std::sqrt(squares_)) : sum_);
  }
  double norm() const { return static_cast<double>(std::sqrt(squares_)); }

 private:
  long double sum_ = 0;
  long double squares_ = 0;
};

Literal expanded_constant(const Literal& like, double value) {
  return Literal::of(like.dtype, like.shape, std::vector<Number>(like.size(), value),
                     {Shape(like.shape.size(), 0)});
}

}  // namespace

double Comparison::error() const {
  if (std::isinf(measured.uncertainty) || given == measured.value) return 0;
  return std::isfinite(given) ? std::abs(given - measured.value) / width() : HUGE_VAL;
}

const Comparison& worst_of(const std::vector<Comparison>& comparisons) {
  return *std::ranges::max_element(comparisons, {}, &Comparison::error);
}

/// An output that is not finite has no slope, so its cotangent is 0.
Claims::Claims(Problem& problem, bool is_forward, bool with_rows, double spacing, Random& random)
    : problem_(problem),
      is_forward_(is_forward),
      noise_(problem.leaves().size()),
      typical_(noise_.size()) {
  const Tensors& outputs = problem.outputs();
  const Vector& y = problem.y();
  Vector first = components(random_like(outputs, random));
  for (std::size_t j = 0; j < y.size(); ++j) first[j] *= std::isfinite(y[j]) ? 1 : 0;
  Tensors cotangents = tensors_like(outputs, first);
  add(Kind::random, cotangents);
  if (is_forward) return;
  Vector opposite = first;
  for (double& value : opposite) value *= -random.uniform(0.5, 2);
  add(Kind::random, tensors_like(outputs, opposite));
  std::ranges::transform(cotangents, cotangents.begin(), strided);
  add(Kind::strided, cotangents);
  for (Literal& cotangent : cotangents) cotangent = expanded_constant(cotangent, -1.5);
  if (std::ranges::count(first, 0) == 0) add(Kind::constant, cotangents);
  for (std::size_t row = 0; with_rows && row < y.size(); ++row) {
    Vector unit(y.size());
    unit[row] = std::isfinite(y[row]) ? 1 : 0;
    add(Kind::row, tensors_like(outputs, unit), row);
  }
  measure_noise(spacing, random);
}

void Claims::add(Kind kind, Tensors cotangents, std::size_t row) {
  Claim& claim =
      claims_.emplace_back(Claim{kind, kind == Kind::row ? Vector{} : components(cotangents), row});
  if (!is_forward_) claim.gradients = problem_.gradients(problem_.leaves(), std::move(cotangents));
}

/// The cotangent moves too, or the backward pass of a linear function would always round alike.
void Claims::measure_noise(double spacing, Random& random) {
  const Direction direction = problem_.random_direction(random);
  const Vector drift = components(random_like(problem_.outputs(), random));
  const auto sample = [&](double step) {
    Vector cotangent = first().cotangent;
    for (std::size_t j = 0; j < drift.size(); ++j) cotangent[j] *= 1 + step * drift[j];
    Vector all;
    for (const Vector& gradient : problem_.gradients(problem_.moved(direction, step),
                                                     tensors_like(problem_.outputs(), cotangent)))
      all.insert(all.end(), gradient.begin(), gradient.end());
    return all;
  };
  // A gradient jumps at a kink. That is no noise, and shows on one side only.
  Vector deviations = scatter(sample, spacing, 8);
  std::ranges::transform(
      deviations, scatter(sample, -spacing, 8), deviations.begin(),
      [](double a, double b) { return std::min(std::max(a, b), 16 * std::min(a, b)); });
  auto deviation = deviations.begin();
  for (const std::size_t leaf : chosen_places(problem_.leaves())) {
    typical_[leaf] = root_mean_square(first().gradients[leaf]);
    const double roundoff = std::ldexp(1.0, -problem_.digits(leaf));
    const double quantum = float_format(problem_.leaves()[leaf].value.dtype).smallest_subnormal();
    for (const double value : first().gradients[leaf]) {
      const double size = std::isfinite(value) ? std::abs(value) : 0;
      noise_[leaf].push_back(8 * *deviation++ + 4 * roundoff * size + quantum);
    }
  }
}

/// Beside its rounding, a derivative may be off by `precision` of itself, as from a constant of few
/// digits. Where it nearly cancels, 2^-22 of the size that its terms may have stands in for that.
Comparison Claims::compare(const Claim& claim, const Move& move, const Slopes& slopes,
                           double precision) const {
  Comparison comparison{&claim, claim.row};
  ErrorSum uncertainty;
  ErrorSum changed_outputs;
  const auto weigh = [&](std::size_t j, double weight) {
    if (weight == 0) return;
    comparison.measured.value += weight * slopes.of[j].value;
    comparison.measured.freedom += std::abs(weight) * slopes.of[j].freedom;
    uncertainty.add(weight * slopes.of[j].uncertainty);
    if (slopes.changed[j]) changed_outputs.add(weight * problem_.y()[j]);
  };
  if (claim.kind == Kind::row) weigh(claim.row, 1);
  for (std::size_t j = 0; j < claim.cotangent.size(); ++j) weigh(j, claim.cotangent[j]);
  comparison.measured.uncertainty = uncertainty.bound(claim.kind != Kind::constant);
  comparison.given = comparison.measured.value;
  if (is_forward_) return comparison;

  ErrorSum rounding;
  long double given = 0;
  for (std::size_t i = 0; i < move.by.size(); ++i) {
    given += claim.gradients[move.leaf][move.first + i] * move.by[i];
    rounding.add(noise_[move.leaf][move.first + i] * move.by[i]);
  }
  comparison.given = static_cast<double>(given);
  const double terms = typical_[move.leaf] * std::abs(move.by.front());
  const double cancelled =
      slopes.first_change == 0 ? terms : std::min(terms, changed_outputs.norm());
  comparison.measured.uncertainty +=
      rounding.bound(true) + precision * std::abs(comparison.measured.value) + 0x1p-22 * cancelled;
  return comparison;
}

std::vector<Comparison> Claims::compare(const Move& move, const Slopes& slopes,
                                        double precision) const {
  std::vector<Comparison> all;
  all.reserve(claims_.size());
  for (const Claim& claim : claims_) all.push_back(compare(claim, move, slopes, precision));
  if (!is_forward_) return all;
  const Vector tangents = problem_.tangents({move});
  const double roundoff = std::ldexp(1.0, -std::min(problem_.digits(move.leaf), 24));
  const double typical = root_mean_square(tangents);
  for (std::size_t j = 0; j < tangents.size(); ++j) {
    Slope measured = slopes.of[j];
    measured.uncertainty += precision * std::abs(measured.value) + 8 * roundoff * typical;
    all.push_back({nullptr, j, tangents[j], measured});
  }
  return all;
}

}  // namespace assay::gradcheck
