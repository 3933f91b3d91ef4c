#include "assay/gradcheck/response.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "assay/gradcheck/patterns.hpp"

namespace assay::gradcheck {

Response::Response(std::string name, const Literal& truth, DType dtype, double roundoff)
    : name_(std::move(name)),
      like_{dtype, truth.shape},
      truth_(components(truth)),
      size_(root_mean_square(truth_)),
      roundoff_(std::max(roundoff, float_format(dtype).unit_roundoff())),
      quantum_(float_format(dtype).smallest_subnormal()),
      squares_(truth_.size()),
      widest_(truth_.size()),
      narrow_errors_(truth_.size()),
      ensemble_(truth_, roundoff_) {
  add_narrow_result(truth);
}

Vector Response::errors_of(const Literal& tensor) const {
  Vector errors = components(tensor);
  errors.resize(truth_.size(), NAN);
  for (std::size_t i = 0; i < errors.size(); ++i)
    errors[i] = errors[i] == truth_[i] ? 0 : errors[i] - truth_[i];
  return errors;
}

/// An element that leaves the domain under rounding can have any value.
void Response::add_sample(const Literal& sample) {
  const Vector errors = errors_of(sample);
  for (std::size_t i = 0; i < errors.size(); ++i)
    squares_[i] += std::isfinite(errors[i]) ? errors[i] * errors[i] : HUGE_VAL;
  ensemble_.add_sample(errors);
}

void Response::add_wide_sample(const Literal& sample) {
  const Vector errors = errors_of(sample);
  for (std::size_t i = 0; i < errors.size(); ++i)
    widest_[i] = std::isfinite(errors[i]) ? std::max(widest_[i], std::abs(errors[i])) : HUGE_VAL;
}

void Response::add_narrow_result(const Literal& narrow) {
  narrow_errors_ = errors_of(narrow);
  for (double& error : narrow_errors_) error = std::isfinite(error) ? error : 0;
  oracles::Moments known = ensemble_.moments_of(narrow_errors_);
  known.root_mean_square = std::hypot(known.root_mean_square, roundoff_ * size_ / 2) + quantum_;
  ensemble_.add_known(known);
}

bool Response::is_in_range() const {
  const FloatFormat format = float_format(like_.dtype);
  const auto fits = [&](double value) {
    return std::abs(value) < format.largest() / 2 || std::isinf(value);
  };
  return std::ranges::all_of(truth_, fits) && (size_ == 0 || size_ > format.smallest_normal());
}

/// The inputs' rounding, the result's own, and the plain function's inside.
double Response::deviation(std::size_t component) const {
  const double own = std::isfinite(truth_[component]) ? roundoff_ * truth_[component] / 2 : 0;
  const double narrow = narrow_errors_[component];
  return std::sqrt(squares_[component] / ensemble_.samples() + own * own + narrow * narrow) +
         quantum_;
}

std::optional<double> Response::sensitivity() const {
  return size_ > 0 ? std::optional(ensemble_.limits().bias) : std::nullopt;
}

/// Each element may be 10 deviations out, and a share of the tensor's size for terms that cancel.
/// Together the errors must be about as small as the deviations, and must not follow the truth.
std::optional<Discrepancy> Response::judge(const Literal& given) const {
  const Vector errors = errors_of(given);
  Table table{components(given), truth_, Vector(errors.size())};
  Vector deviations(errors.size());
  Vector plain_errors = errors;
  for (std::size_t i = 0; i < errors.size(); ++i) deviations[i] = deviation(i);
  const double shared =
      4 * (roundoff_ * size_ + root_mean_square(narrow_errors_) + root_mean_square(deviations));
  std::size_t worst = 0;
  const auto ratio = [&](std::size_t i) {
    return std::isinf(table.width[i]) ? 0
           : std::isnan(errors[i])    ? HUGE_VAL
                                      : std::abs(errors[i]) / table.width[i];
  };
  for (std::size_t i = 0; i < errors.size(); ++i) {
    const double smooth = 10 * deviations[i] + shared;
    table.width[i] = std::max(smooth, 1.5 * widest_[i]);
    if (widest_[i] > 2 * smooth || std::isinf(smooth)) plain_errors[i] = 0;
    if (ratio(i) > ratio(worst)) worst = i;
  }
  if (errors.empty()) return std::nullopt;
  const std::vector<std::string> misfits = ensemble_.misfits(ensemble_.moments_of(plain_errors));
  if (ratio(worst) <= 1 && misfits.empty()) return std::nullopt;
  Discrepancy found{name_,
                    component_name(like_, worst),
                    "",
                    table.given[worst],
                    truth_[worst],
                    table.width[worst]};
  if (ratio(worst) > 1) found.patterns = patterns_in(table, like_);
  found.patterns.insert(found.patterns.end(), misfits.begin(), misfits.end());
  return found;
}

}  // namespace assay::gradcheck
