#include "assay/oracles/judging/ensemble.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace assay::oracles {
namespace {

/// Student's t with 32 degrees of freedom exceeds this with a chance of 4e-10.
constexpr double deviations_allowed = 8.9;

/// Over the elements where both are finite, and 0 for the others.
long double mean_product(std::span<const double> a, std::span<const double> b) {
  long double total = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    if (std::isfinite(a[i]) && std::isfinite(b[i])) total += static_cast<long double>(a[i]) * b[i];
  }
  return a.empty() ? 0 : total / static_cast<long double>(a.size());
}

std::size_t count_distinct(std::vector<double> values) {
  std::erase_if(values, [](double x) { return !std::isfinite(x); });
  std::ranges::sort(values);
  return std::ranges::unique(values).begin() - values.begin();
}

}  // namespace

Ensemble::Ensemble(std::vector<double> truth, double roundoff)
    : truth_(std::move(truth)),
      roundoff_(roundoff),
      size_(static_cast<double>(std::sqrt(mean_product(truth_, truth_)))),
      has_enough_elements_(count_distinct(truth_) >= fewest_distinct_elements) {}

Moments Ensemble::moments_of(std::span<const double> errors) const {
  return {size_ > 0 ? static_cast<double>(mean_product(errors, truth_) / size_ / size_) : 0,
          static_cast<double>(std::sqrt(mean_product(errors, errors)))};
}

void Ensemble::add_sample(std::span<const double> errors) {
  samples_.push_back(moments_of(errors));
}

/// Rounding to nearest has no bias, but a rounded constant has one roundoff and a truncation two.
/// Errors that many elements share, as a row shares its mean, show in the spread of the samples.
Moments Ensemble::limits() const {
  const auto mean_of = [&](auto term) {
    long double total = 0;
    for (const Moments& sample : samples_) total += term(sample);
    return samples_.empty() ? 0 : total / samples();
  };
  const auto square = [](long double x) { return x * x; };
  const long double bias = std::sqrt(mean_of([&](const Moments& m) { return square(m.bias); }));
  const long double usual = mean_of([](const Moments& m) { return m.root_mean_square; });
  const long double spread =
      std::sqrt(mean_of([&](const Moments& m) { return square(m.root_mean_square - usual); }));
  const double by_chance =
      4 * known_.root_mean_square / size_ / std::sqrt(static_cast<double>(truth_.size()));
  return {static_cast<double>(2.5 * roundoff_ + deviations_allowed * bias +
                              2 * std::abs(known_.bias) + by_chance),
          static_cast<double>(4 * std::hypot(usual, known_.root_mean_square) +
                              2 * deviations_allowed * spread)};
}

std::vector<std::string> Ensemble::misfits(const Moments& seen) const {
  const Moments allowed = limits();
  std::vector<std::string> phrases;
  if (!has_enough_elements_) return phrases;
  if (std::abs(seen.bias) > allowed.bias) {
    phrases.push_back(fmt::format(
        "on the whole it is off by a factor of {:.{}g}, where rounding explains {:.2g}%",
        1 + seen.bias, std::clamp(3 - static_cast<int>(std::log10(std::abs(seen.bias))), 3, 17),
        100 * allowed.bias));
  }
  if (seen.root_mean_square > allowed.root_mean_square) {
    phrases.push_back(
        fmt::format("on the whole its errors are {:.3g} times the most that rounding explains",
                    seen.root_mean_square / allowed.root_mean_square));
  }
  return phrases;
}

}  // namespace assay::oracles
