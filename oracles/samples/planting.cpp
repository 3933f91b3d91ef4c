#include "assay/oracles/samples/planting.hpp"

#include <algorithm>

namespace assay::oracles {
namespace {

/// Fewer elements show less, so what shows in these shows in all.
constexpr std::size_t most_planted = 1 << 13;
/// More samples may yet widen the limits, and a small misfit must come again on other draws.
constexpr double room_to_spare = 1.5;

double smallest_from(double error, const std::function<bool(double)>& shows) {
  while (error < 1 && !shows(error)) error *= 1.3;
  return error < 1 ? error : HUGE_VAL;
}

}  // namespace

Sensitivity smallest_errors_shown(const ErrorModel& model, const Array& given) {
  const std::size_t step = given.count() / most_planted | 1;
  std::vector<double> truth;
  const ErrorModel thin = model.thinned(step, truth);
  if (thin.is_nil()) return {};
  const std::vector<double> values = given.some_numbers(most_planted);
  const FloatFormat& format = model.rules().format;
  const auto shows = [&](double factor, double noise) {
    const Reader planted = [&](std::size_t first, std::span<double> part) {
      for (std::size_t i = 0; i < part.size(); ++i) {
        const double sign = std::popcount(first + i) % 2 == 0 ? 1 : -1;
        part[i] = rounded_to(format, values[first + i] * factor + sign * noise * thin.size());
      }
    };
    return thin.measure(planted).excess > room_to_spare;
  };
  const Moments limits = thin.limits();
  const double spread = std::max(limits.root_mean_square / thin.size(), format.unit_roundoff());
  // Noise of one size shows at once in the smallest elements, but noise that follows the elements'
  // sizes only in all together. The claim must hold for both.
  return {smallest_from(std::max(std::min(limits.bias, spread), format.unit_roundoff()),
                        [&](double error) { return shows(1 + error, 0) && shows(1 - error, 0); }),
          smallest_from(room_to_spare * spread * (thin.judged() < fewest_distinct_elements ? 4 : 1),
                        [&](double error) { return shows(1, error); })};
}

}  // namespace assay::oracles
