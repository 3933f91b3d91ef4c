#include "assay/checking/ruin.hpp"

#include <fmt/format.h>

#include <cmath>

namespace assay::checking {
namespace {

/// A smaller truth may be what f64 leaves of terms that cancel.
constexpr double least_lost = 0x1p-40;

struct Loss {
  std::optional<std::size_t> not_finite, largest_zeroed;
  /// Sums of the truth's squares: where the result is zero, and everywhere.
  double zeroed = 0, power = 0;
};

Loss loss_in(const Array& given, const Array& truth) {
  Loss loss;
  double largest = least_lost;
  std::array<double, oracles::stretch> own;
  for_each_stretch(truth, [&](std::size_t first, std::span<const double> values) {
    given.read(first, std::span(own).first(values.size()));
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (!std::isfinite(values[i])) continue;
      if (!std::isfinite(own[i]) && !loss.not_finite) loss.not_finite = first + i;
      loss.power += values[i] * values[i];
      if (own[i] != 0) continue;
      loss.zeroed += values[i] * values[i];
      if (std::abs(values[i]) <= largest) continue;
      largest = std::abs(values[i]);
      loss.largest_zeroed = first + i;
    }
  });
  return loss;
}

}  // namespace

std::optional<Failure> ruin_in(const Expectation& expected, const Observation& seen) {
  for (std::size_t place = 0; place < expected.results.size(); ++place) {
    const Expected& each = expected.results[place];
    const Array& given = seen.results[place];
    if (each.result.key.kind != Key::Kind::output || !given.type->is_inexact()) continue;
    const Loss loss = loss_in(given, each.truth);
    const bool is_zeroed = expected.arithmetic.narrow && 2 * loss.zeroed > loss.power;
    const auto part = loss.not_finite ? loss.not_finite
                      : is_zeroed     ? loss.largest_zeroed
                                      : std::nullopt;
    if (!part) continue;
    const double truth = each.truth.at(*part);
    return Failure{
        .subject = each.name,
        .reason =
            fmt::format("it {} {}, which ruins the model's output",
                        loss.not_finite ? "overflows" : "is lost to zero in", given.type->name),
        .key = each.result.key,
        .hints =
            {"the layer may be right step by step: give it a wider dtype, or scale its values"},
        .misfit = {.index = *part, .allowance = std::abs(truth) / 2},
        .element = each.truth.part_name(*part),
        .given = fmt::format("{:#}", given.at(*part)),
        .truth = fmt::format("{:#}", truth)};
  }
  return std::nullopt;
}

}  // namespace assay::checking
