#include "assay/checking/opaque_samples.hpp"

#include <algorithm>

#include "assay/properties/generate/variations.hpp"

namespace assay::checking {
namespace {

using SampleKind = oracles::SampleRequest::Kind;

/// The largest element lands in the format's top octave, where it may be clipped, so all errors are
/// relative to that one.
void quantise(std::span<double> values, const FloatFormat& format, double count, Random& random) {
  double top = 0;
  for (const double x : values) top = std::isfinite(x) ? std::max(top, std::abs(x)) : top;
  const double most = format.largest();
  const double scale = std::exp2(format.max_exponent + random.fraction()) / std::max(top, 1e-290);
  for (double& x : values) {
    if (std::isfinite(x))
      x += count * (oracles::rounded_to(format, std::clamp(x * scale, -most, most)) / scale - x);
  }
}

/// Adds `count` times the error of rounding on a grid that is scaled at random, so that equal
/// values err alike.
void disturb(std::span<double> values, const FloatFormat& format, double count, Random& random) {
  if (format.min_exponent >= 0) return quantise(values, format, count, random);
  const FloatFormat grid{std::min(format.digits, 24), -1022, 1023};
  const double scale = std::exp2(-random.fraction());
  const double weight = count * format.unit_roundoff() / grid.unit_roundoff();
  for (double& x : values) {
    if (std::isfinite(x)) x += weight * (oracles::rounded_to(grid, x * scale) / scale - x);
  }
}

std::vector<Array> rounded_sample(const Problem& problem, const Call& call,
                                  const Expectation& expected, double width, Random& random) {
  const oracles::Arithmetic& arithmetic = expected.arithmetic;
  // Functions err by a few roundings, and a sum of n terms by √n.
  double count = 4;
  for (const Argument& each : call.arguments) {
    for (const std::int64_t size : each.values.shape)
      count = std::max(count, std::sqrt(static_cast<double>(size)));
  }
  count *= width;
  std::vector<Array> results = results_in_f64(
      problem, call, expected, [&](std::span<double> values, const Encoding& type, auto) {
        // Equal elements may err differently, as a mean does from the elements that it has.
        for (double& x : values)
          x *= 1 + random.uniform(-1, 1) * count * arithmetic.working.unit_roundoff();
        if (arithmetic.precision || type.bytes == 2)
          return disturb(values, arithmetic.precision.value_or(type.format), width, random);
        disturb(values, arithmetic.working, count, random);
      });
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (!results[i].type->is_inexact()) continue;
    const Expected& each = expected.results[i];
    std::vector<double> values = results[i].numbers();
    disturb(values, arithmetic.working, count, random);
    if (expected.is_native && arithmetic.allows("own-errors")) {
      const std::vector<double> own = each.result.values.numbers(), truth = each.truth.numbers();
      const double sign = random.sign();
      for (std::size_t k = 0; k < values.size(); ++k)
        values[k] += std::isfinite(own[k]) ? sign * (own[k] - truth[k]) : 0;
    }
    results[i] = problem.memory->allocate(results[i].type->widened(), results[i].shape);
    results[i].write(0, values);
  }
  return results;
}

/// By a ramp up, a ramp down, or at random.
std::vector<Array> nudged_sample(const Problem& problem, const Call& call,
                                 const Expectation& expected, const oracles::SampleRequest& request,
                                 Random& random) {
  const bool has_focus = !request.focus.empty();
  const std::size_t focused = expected.results.at(request.claim).result.key.index;
  return results_in_f64(
      problem, call, expected, [&](std::span<double> values, const Encoding&, auto place) {
        if (!place || (has_focus && place != focused)) return;
        // Masks say nothing of the others' size, and are tied too.
        std::vector<double> live;
        std::ranges::copy_if(values, std::back_inserter(live), [](double x) { return x > -1e38; });
        if (request.kind == SampleKind::reordered) std::ranges::replace(values, -HUGE_VAL, -3e38);
        const double size = oracles::size_of(live), sign = request.seed % 2 == 0 ? 1 : -1;
        for (std::size_t k = 0; k < values.size(); ++k) {
          const double ramp =
              0.5 + 0.5 * static_cast<double>(k) / static_cast<double>(values.size());
          const double pattern = has_focus ? sign * request.focus[k] * random.uniform(0.5, 1)
                                 : request.seed < 2 ? sign * ramp
                                                    : random.normal();
          const double own = values[k] != 0 ? std::abs(values[k]) : size > 0 ? size : 1;
          if (std::isfinite(own)) values[k] += problem.facts.finest_nudge * own * pattern;
        }
      });
}

/// The outputs times their cotangents at a point on a line: the sum, and its rounding.
std::pair<double, double> projected(const Problem& problem, Call call, Expectation expected,
                                    std::size_t moved, std::span<const double> line, double step) {
  const SharedMemory::Scope scope(*problem.memory);
  const Directions directions = std::exchange(expected.directions, {});
  call.trial.mode = "value";
  std::erase_if(expected.results,
                [](const Expected& each) { return each.result.key.kind != Key::Kind::output; });
  const std::vector<Array> outputs = results_in_f64(
      problem, call, expected, [&](std::span<double> values, const Encoding&, auto place) {
        for (std::size_t k = 0; k < values.size() && place == moved; ++k)
          values[k] += step * line[k];
      });
  double total = 0, rounding = 0;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (!directions.cotangents[i]) continue;
    const std::vector<double> y = outputs[i].numbers(),
                              g = directions.cotangents[i]->values.numbers();
    for (std::size_t k = 0; k < y.size(); ++k) {
      total += y[k] * g[k];
      rounding += outputs[i].type->format.unit_roundoff() * std::abs(y[k] * g[k]);
    }
  }
  return {total, rounding};
}

}  // namespace

std::vector<Array> opaque_sample(const Problem& problem, const Call& call,
                                 const Expectation& expected,
                                 const oracles::SampleRequest& request) {
  Random random(Random(request.seed).next() + static_cast<std::uint64_t>(request.kind));
  if (request.kind == SampleKind::terms) return {};
  if (request.kind == SampleKind::nudged)
    return nudged_sample(problem, call, expected, request, random);
  // Of two samples with opposite errors, one crosses any step that is near.
  const auto is_byte = [](const Expected& each) { return each.result.values.type->bytes == 1; };
  if (request.kind == SampleKind::wide && std::ranges::any_of(expected.results, is_byte)) {
    Random shared(Random((request.seed + 1) / 2).next() + static_cast<std::uint64_t>(request.kind));
    const double sign = request.seed % 2 == 0 ? -1 : 1;
    return rounded_sample(problem, call, expected, sign * oracles::sample_width, shared);
  }
  if (request.kind != SampleKind::reordered)
    return rounded_sample(problem, call, expected,
                          request.kind == SampleKind::wide ? oracles::sample_width : 1, random);
  // Only integers can be told to come from an ordering, and not from a threshold.
  const auto is_integer = [](const Expected& each) {
    return each.truth.type->category == Category::integer;
  };
  if (std::ranges::none_of(expected.results, is_integer)) return {};
  std::vector<Array> results = nudged_sample(problem, call, expected, request, random);
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (!is_integer(expected.results[i])) results[i] = expected.results[i].truth;
  }
  return results;
}

/// Two steps to each side show the truncation, and any kink between them.
std::optional<WrongSlope> wrong_slope(const Problem& problem, const Call& call,
                                      const Expectation& expected) {
  for (const Expected& gradient : expected.results) {
    const Key key = gradient.result.key;
    if (key.kind != Key::Kind::gradient) continue;
    const Argument& argument = call.arguments[key.index];
    Random random = random_for(call.trial.seed + 1, argument.name);
    std::vector<double> line(argument.values.count());
    properties::fill_normal(line, random);
    const double size = oracles::size_of(argument.values.numbers());
    for (double& x : line) x *= size > 0 ? size : 1;
    const double middle = projected(problem, call, expected, key.index, line, 0).first;
    std::vector<double> slopes;
    double noise = 0, given = 0, magnitude = 0, slope = 0;
    for (const double step : {0x1p-22, -0x1p-22, 0x1p-24, -0x1p-24}) {
      const auto [value, rounding] = projected(problem, call, expected, key.index, line, step);
      slope += slopes.emplace_back((value - middle) / step) / 4;
      noise = std::max(noise, 64 * rounding / std::abs(step));
    }
    const std::vector<double> values = gradient.truth.numbers();
    for (std::size_t k = 0; k < std::min(values.size(), line.size()); ++k) {
      given += values[k] * line[k];
      magnitude += std::abs(values[k] * line[k]);
    }
    // The backward function may work in the kernel's dtype, whatever it is given.
    const double roundoff =
        expected.arithmetic.narrow.value_or(expected.arithmetic.working).unit_roundoff();
    const auto [least, most] = std::ranges::minmax(slopes);
    if (std::abs(given - slope) > 4 * (most - least) + noise + 64 * roundoff * magnitude)
      return WrongSlope{key, given, slope};
  }
  return std::nullopt;
}

}  // namespace assay::checking
