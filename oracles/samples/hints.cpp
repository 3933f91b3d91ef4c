#include "assay/oracles/samples/hints.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace assay::oracles {

namespace {

/// One character for each stretch of the axis: '#' if most of it is wrong, '+' if some, else '.'.
std::string strip_of(std::span<const std::uint8_t> outside, std::int64_t size, std::int64_t inner) {
  const std::int64_t width = std::min<std::int64_t>(size, 48);
  std::vector<std::int64_t> wrong(width), all(width);
  for (std::int64_t i = 0; i < std::ssize(outside); ++i) {
    const std::int64_t place = i / inner % size * width / size;
    wrong[place] += outside[i];
    ++all[place];
  }
  std::string strip;
  for (std::int64_t place = 0; place < width; ++place)
    strip += wrong[place] == 0 ? '.' : 2 * wrong[place] > all[place] ? '#' : '+';
  return strip;
}

}  // namespace

std::vector<std::string> region_hints(std::span<const std::uint8_t> outside, const Shape& shape) {
  const std::int64_t count = std::ranges::count(outside, 1);
  if (outside.size() < 2 || count == 0) return {};
  std::vector<std::string> hints{
      fmt::format("{} of {} elements {} wrong", count, outside.size(), count == 1 ? "is" : "are")};
  std::int64_t inner = std::ssize(outside);
  for (std::size_t axis = 0; axis < shape.size() && count > 1; ++axis) {
    const std::int64_t size = shape[axis];
    std::int64_t first = size, last = 0;
    inner /= size;
    for (std::int64_t i = 0; i < std::ssize(outside) && last - first + 1 < size; ++i) {
      if (outside[i] == 0) continue;
      first = std::min(first, i / inner % size);
      last = std::max(last, i / inner % size);
    }
    if (const std::string strip = strip_of(outside, size, inner);
        strip.find('.') != std::string::npos)
      hints.push_back(
          fmt::format("from 0 to {} of axis {}, the errors lie so: {}", size - 1, axis, strip));
    // Scattered elements would keep to such a stretch by chance less than once in 1,000 times.
    const double share = static_cast<double>(last - first + 1) / static_cast<double>(size);
    if (std::pow(share, count - 1) >= 1e-3) continue;
    hints.push_back(fmt::format("all of them lie at {} of axis {}, whose size is {}",
                                first == last ? fmt::format("index {}", first)
                                              : fmt::format("indices {} to {}", first, last),
                                axis, size));
  }
  return hints;
}

std::vector<std::string> value_hints(const ErrorModel& model, const Array& given,
                                     const Misfit& misfit) {
  std::vector<std::string> hints =
      region_hints(model.outside(reader_of(given)), given.part_shape());
  bool is_zero = true;
  for_each_stretch(given, [&](std::size_t, std::span<const double> values) {
    is_zero &= std::ranges::count(values, 0) == std::ssize(values);
  });
  const double bias = misfit.seen.bias, factor = 1 + bias;
  const Reader unscaled = [&](std::size_t first, std::span<double> values) {
    given.read(first, values);
    for (double& value : values) value /= factor;
  };
  if (is_zero) {
    hints.emplace_back("it is zero throughout");
  } else if (model.judged() >= 4 && factor != 0 &&
             std::abs(bias) * model.size() > misfit.seen.root_mean_square / 2 &&
             model.measure(unscaled).excess <= 1) {
    const int digits = 3 - static_cast<int>(std::log10(std::min(std::abs(bias), 1.0)));
    hints.push_back(fmt::format("{}{:.{}g}", factor_hint, factor, std::min(digits, 17)));
  }
  return hints;
}

std::string reason_for(const Misfit& misfit) {
  if (misfit.test == Misfit::Test::each) return "outside the allowance";
  return misfit.test == Misfit::Test::spread ? spread_phrase(misfit.seen, misfit.limits)
                                             : bias_phrase(misfit.seen, misfit.limits);
}

}  // namespace assay::oracles
