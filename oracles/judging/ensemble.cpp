#include "assay/oracles/judging/ensemble.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace assay::oracles {
namespace {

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
Moments Ensemble::limits() const { return limits_of(samples_, 2.5 * roundoff_, {}, judged_once); }

std::vector<std::string> Ensemble::misfits(const Moments& seen) const {
  const Moments allowed = limits();
  std::vector<std::string> phrases;
  if (!has_enough_elements_) return phrases;
  if (std::abs(seen.bias) > allowed.bias) phrases.push_back(bias_phrase(seen, allowed));
  if (seen.root_mean_square > allowed.root_mean_square)
    phrases.push_back(spread_phrase(seen, allowed));
  return phrases;
}

/// Errors that many elements share, as a row shares its mean, show in the spread of the samples.
Moments limits_of(std::span<const Moments> samples, double least_bias, const Moments& least,
                  const Strictness& strictness) {
  const auto mean_of = [&](auto term) {
    long double total = 0;
    for (const Moments& sample : samples) total += term(sample);
    return samples.empty() ? 0 : total / static_cast<long double>(samples.size());
  };
  const auto square = [](long double x) { return x * x; };
  const auto bias =
      static_cast<double>(std::sqrt(mean_of([&](const Moments& m) { return square(m.bias); })));
  const auto usual =
      static_cast<double>(mean_of([](const Moments& m) { return m.root_mean_square; }));
  const auto spread = static_cast<double>(
      std::sqrt(mean_of([&](const Moments& m) { return square(m.root_mean_square - usual); })));
  return {least_bias + strictness.deviations * std::max(bias, least.bias),
          strictness.spread * std::max(usual, least.root_mean_square) +
              2 * strictness.deviations * spread};
}

std::string bias_phrase(const Moments& seen, const Moments& limits) {
  return fmt::format("on the whole it is {:.2g}% too {}, where rounding explains {:.2g}%",
                     100 * std::abs(seen.bias), seen.bias > 0 ? "large" : "small",
                     100 * limits.bias);
}

std::string spread_phrase(const Moments& seen, const Moments& limits) {
  return fmt::format("on the whole its errors are {:.3g} times the most that rounding explains",
                     seen.root_mean_square / limits.root_mean_square);
}

}  // namespace assay::oracles
