#include "assay/oracles/samples/choices.hpp"

#include <algorithm>
#include <optional>
#include <set>

namespace assay::oracles {
namespace {

using Integers = std::vector<std::int64_t>;

/// A way to read integers as indices: x is [outer, length, inner], and they are [outer, k, inner].
struct Indexing {
  Array x;
  std::int64_t length, inner, k;

  /// Where in x the index at this place points, or -1.
  std::int64_t target(std::size_t place, std::int64_t index) const {
    const auto at = static_cast<std::int64_t>(place);
    return index < 0 || index >= length ? -1
                                        : (at / inner / k * length + index) * inner + at % inner;
  }
  bool picks_alike(std::size_t place, std::int64_t a, std::int64_t b) const {
    const std::int64_t first = target(place, a), second = target(place, b);
    return first >= 0 && second >= 0 && (a == b || x.at(first) == x.at(second));
  }
  /// Flags each index that an earlier one of its list equals.
  std::vector<std::uint8_t> repeats(const Integers& indices) const {
    std::set<std::int64_t> seen;
    std::vector<std::uint8_t> flags(indices.size());
    for (std::size_t i = 0; i < indices.size(); ++i)
      flags[i] = seen.insert(target(i, indices[i])).second ? 0 : 1;
    return flags;
  }
};

/// Along each axis, with or without that axis in the indices' shape, and into the flat array.
std::vector<Indexing> indexings(const Array& x, const Shape& shape) {
  std::vector<Indexing> found;
  const auto without = [](Shape sizes, std::size_t axis) {
    sizes.erase(sizes.begin() + static_cast<std::ptrdiff_t>(axis));
    return sizes;
  };
  for (std::size_t axis = 0; axis < x.shape.size(); ++axis) {
    const bool keeps_axis = shape.size() == x.shape.size();
    if ((keeps_axis ? without(shape, axis) : shape) != without(x.shape, axis)) continue;
    const Shape inner(x.shape.begin() + static_cast<std::ptrdiff_t>(axis) + 1, x.shape.end());
    found.push_back({x, x.shape[axis], element_count(inner), keeps_axis ? shape[axis] : 1});
  }
  found.push_back({x, element_count(x.shape), 1, element_count(shape)});
  return found;
}

/// The signed rank of one half of a byte of FP4, in which -0 equals 0.
std::int64_t rank_of(std::int64_t pair, int shift) {
  const std::int64_t code = pair >> shift;
  return (code & 8) != 0 ? -(code & 7) : code & 7;
}

/// Each half of a byte must lie between that half of the samples.
std::vector<std::uint8_t> outside_in_pairs(const Integers& values,
                                           const std::vector<Integers>& samples) {
  std::vector<std::uint8_t> flags(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    for (const int shift : {0, 4}) {
      const auto rank = [&](const Integers& each) { return rank_of(each[i], shift); };
      const auto is_below = [&](const Integers& each) { return rank(each) < rank(values); };
      const auto is_above = [&](const Integers& each) { return rank(each) > rank(values); };
      if (std::ranges::all_of(samples, is_below) || std::ranges::all_of(samples, is_above))
        flags[i] = 1;
    }
  }
  return flags;
}

}  // namespace

Choices::Choices(const Array& truth, std::span<const Array> inputs)
    : shape_(truth.shape), inputs_(inputs), samples_{truth.integers()} {}

void Choices::add_sample(const Array& sample) {
  if (Integers values = sample.integers(); std::ranges::count(samples_, values) == 0)
    samples_.push_back(std::move(values));
}

std::vector<std::uint8_t> Choices::outside(const Array& given) const {
  const Integers values = given.integers(), &truth = samples_.front();
  if (given.type->name == "e2m1x2") return outside_in_pairs(values, samples_);
  std::vector<std::uint8_t> flags(values.size());
  for (const Array& x : has_choice() && given.type->category != Category::boolean
                            ? inputs_
                            : std::span<const Array>{}) {
    if (x.type->category != Category::floating) continue;
    for (const Indexing& indexing : indexings(x, shape_)) {
      const auto is_alike = [&](const Integers& sample) {
        std::size_t i = 0;
        while (i < truth.size() && indexing.picks_alike(i, sample[i], truth[i])) ++i;
        return i == truth.size();
      };
      if (!std::ranges::all_of(samples_, is_alike)) continue;
      if (std::ranges::count(indexing.repeats(truth), 1) == 0) flags = indexing.repeats(values);
      for (std::size_t i = 0; i < values.size(); ++i)
        flags[i] |= indexing.picks_alike(i, values[i], truth[i]) ? 0 : 1;
      return flags;
    }
  }
  const auto [lowest, highest] = std::ranges::minmax(truth);
  for (std::size_t i = 0; i < values.size(); ++i) {
    std::int64_t least = truth[i], most = truth[i];
    for (const Integers& sample : samples_) {
      least = std::min(least, sample[i]);
      most = std::max(most, sample[i]);
    }
    // An element that jumps is at a tie, and of many tied choices the samples show only some.
    if (least != most && least + 1 != most) {
      least = std::min(least, lowest);
      most = std::max(most, highest);
    }
    flags[i] = values[i] < least || values[i] > most ? 1 : 0;
  }
  return flags;
}

}  // namespace assay::oracles
