#include "assay/gradcheck/response.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "assay/gradcheck/patterns.hpp"

namespace assay::gradcheck {
namespace {

/// Below this many elements, the mean square of the errors says little.
constexpr std::size_t fewest_for_statistics = 64;

}  // namespace

Response::Response(std::string name, const Literal& truth, DType dtype, double roundoff)
    : name_(std::move(name)),
      like_{dtype, truth.shape},
      truth_(components(truth)),
      size_(root_mean_square(truth_)),
      roundoff_(std::max(roundoff, float_format(dtype).unit_roundoff())),
      quantum_(float_format(dtype).smallest_subnormal()),
      squares_(truth_.size()),
      widest_(truth_.size()),
      narrow_errors_(truth_.size()) {}

Vector Response::errors_of(const Literal& tensor) const {
  Vector errors = components(tensor);
  errors.resize(truth_.size(), NAN);
  for (std::size_t i = 0; i < errors.size(); ++i)
    errors[i] = errors[i] == truth_[i] ? 0 : errors[i] - truth_[i];
  return errors;
}

/// The c for which the errors are closest to c times the truth.
double Response::bias_of(const Vector& errors) const {
  long double product = 0;
  for (std::size_t i = 0; i < errors.size(); ++i) {
    if (std::isfinite(errors[i] * truth_[i]))
      product += static_cast<long double>(errors[i] / size_) * (truth_[i] / size_);
  }
  return size_ > 0 ? static_cast<double>(product / errors.size()) : 0;
}

/// An element that leaves the domain under rounding can have any value.
void Response::add_sample(const Literal& sample) {
  const Vector errors = errors_of(sample);
  for (std::size_t i = 0; i < errors.size(); ++i)
    squares_[i] += std::isfinite(errors[i]) ? errors[i] * errors[i] : HUGE_VAL;
  bias_squares_ += bias_of(errors) * bias_of(errors);
  ++samples_;
}

void Response::add_wide_sample(const Literal& sample) {
  const Vector errors = errors_of(sample);
  for (std::size_t i = 0; i < errors.size(); ++i)
    widest_[i] = std::isfinite(errors[i]) ? std::max(widest_[i], std::abs(errors[i])) : HUGE_VAL;
}

void Response::add_narrow_result(const Literal& narrow) {
  narrow_errors_ = errors_of(narrow);
  for (double& error : narrow_errors_) error = std::isfinite(error) ? error : 0;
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
  return std::sqrt(squares_[component] / samples_ + own * own + narrow * narrow) + quantum_;
}

/// Rounding to nearest has no bias, but a rounded constant has one roundoff and a truncation two.
double Response::allowed_bias() const {
  return 2.5 * roundoff_ + 5 * std::sqrt(bias_squares_ / samples_) +
         2 * std::abs(bias_of(narrow_errors_)) +
         (4 * root_mean_square(narrow_errors_) + quantum_) / size_ /
             std::sqrt(static_cast<double>(truth_.size()));
}

std::optional<double> Response::sensitivity() const {
  return size_ > 0 ? std::optional(allowed_bias()) : std::nullopt;
}

/// Each element may be 10 deviations out, and a share of the tensor's size for terms that cancel.
/// Together the errors must be about as small as the deviations, and must not follow the truth.
std::optional<Discrepancy> Response::judge(const Literal& given) const {
  const Vector errors = errors_of(given);
  Table table{components(given), truth_, Vector(errors.size())};
  Vector deviations(errors.size());
  Vector plain_errors = errors;
  const double shared = 4 * (roundoff_ * size_ + root_mean_square(narrow_errors_));
  std::size_t worst = 0;
  const auto ratio = [&](std::size_t i) {
    return std::isinf(table.width[i]) ? 0
           : std::isnan(errors[i])    ? HUGE_VAL
                                      : std::abs(errors[i]) / table.width[i];
  };
  for (std::size_t i = 0; i < errors.size(); ++i) {
    deviations[i] = deviation(i);
    const double smooth = 10 * deviations[i] + shared;
    table.width[i] = std::max(smooth, 1.5 * widest_[i]);
    if (widest_[i] > 2 * smooth || std::isinf(smooth)) plain_errors[i] = 0;
    if (ratio(i) > ratio(worst)) worst = i;
  }
  if (errors.empty()) return std::nullopt;
  const double bias = bias_of(plain_errors);
  const double excess = root_mean_square(plain_errors) / root_mean_square(deviations);
  const bool is_biased = size_ > 0 && std::abs(bias) > allowed_bias();
  const bool is_noisy = errors.size() >= fewest_for_statistics && excess > 3;
  if (ratio(worst) <= 1 && !is_biased && !is_noisy) return std::nullopt;
  Discrepancy found{name_,
                    component_name(like_, worst),
                    "",
                    table.given[worst],
                    truth_[worst],
                    table.width[worst]};
  if (ratio(worst) > 1) found.patterns = patterns_in(table, like_);
  if (is_biased)
    found.patterns.push_back(
        fmt::format("on the whole it is off by a factor of {:.4g}, where rounding explains {:.2g}%",
                    1 + bias, 100 * allowed_bias()));
  if (is_noisy)
    found.patterns.push_back(
        fmt::format("its errors are {:.3g} times as large as rounding explains", excess));
  return found;
}

}  // namespace assay::gradcheck
