#include "assay/oracles/samples/planting.hpp"

#include <algorithm>

namespace assay::oracles {
namespace {

/// More samples may yet widen the limits, and a small misfit must come again on other draws.
constexpr double room_to_spare = 1.5;

double smallest_from(double error, const std::function<bool(double)>& shows) {
  while (error < 1 && !shows(error)) error *= 1.3;
  return error < 1 ? error : HUGE_VAL;
}

}  // namespace

Sensitivity smallest_errors_shown(const ErrorModel& model, std::span<const double> given) {
  const FloatFormat& format = model.rules().format;
  const auto shows = [&](double factor, double noise) {
    const Reader planted = [&](std::size_t first, std::span<double> part) {
      for (std::size_t i = 0; i < part.size(); ++i) {
        const double sign = std::popcount(first + i) % 2 == 0 ? 1 : -1;
        part[i] = rounded_to(format, given[first + i] * factor + sign * noise * model.size());
      }
    };
    return model.measure(planted).excess > room_to_spare;
  };
  const Moments limits = model.limits();
  const double spread = std::max(limits.root_mean_square / model.size(), format.unit_roundoff());
  // Noise of one size shows at once in the smallest elements, but noise that follows the elements'
  // sizes only in all together. The claim must hold for both.
  return {
      smallest_from(std::max(std::min(limits.bias, spread), format.unit_roundoff()),
                    [&](double error) { return shows(1 + error, 0) && shows(1 - error, 0); }),
      smallest_from(room_to_spare * spread * (model.judged() < fewest_distinct_elements ? 4 : 1),
                    [&](double error) { return shows(1, error); })};
}

}  // namespace assay::oracles
