#include "assay/engine/kernels/sorting.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>

namespace assay::engine {
namespace {

/// A radix sort pays from here on.
constexpr std::ptrdiff_t long_row = 64;
constexpr std::uint64_t top_bit = std::uint64_t{1} << 63;

/// A float's magnitude orders as its bits do. Negating them keeps the low zeros of a narrow float.
std::uint64_t key_of(double x, Direction direction) {
  const auto magnitude = std::bit_cast<std::uint64_t>(std::isnan(x) ? std::nan("") : std::abs(x));
  return (x < 0) == (direction == Direction::ascending) ? top_bit - magnitude : top_bit + magnitude;
}

std::uint64_t key_of(std::int64_t x, Direction direction) {
  return static_cast<std::uint64_t>(direction == Direction::ascending ? x : ~x) ^ top_bit;
}

}  // namespace

void Sorter::load(std::span<const double> row, Direction direction) {
  entries_.resize(row.size());
  for (std::int64_t i = 0; i < std::ssize(row); ++i) entries_[i] = {key_of(row[i], direction), i};
}

void Sorter::load(std::span<const std::int64_t> row, Direction direction) {
  entries_.resize(row.size());
  for (std::int64_t i = 0; i < std::ssize(row); ++i) entries_[i] = {key_of(row[i], direction), i};
}

void Sorter::first_positions(std::span<std::int64_t> positions) {
  const auto count = std::ssize(positions);
  if (count >= long_row && 8 * count >= std::ssize(entries_)) {
    sort_by_bytes();
  } else {
    std::ranges::nth_element(entries_, entries_.begin() + count);
    std::sort(entries_.begin(), entries_.begin() + count);
  }
  for (std::ptrdiff_t i = 0; i < count; ++i) positions[i] = entries_[i].position;
}

std::int64_t Sorter::position_at(std::int64_t rank) {
  std::ranges::nth_element(entries_, entries_.begin() + rank);
  return entries_[rank].position;
}

/// A stable counting sort for each byte of the keys, from the lowest bit in which they differ.
void Sorter::sort_by_bytes() {
  std::uint64_t differing = 0;
  for (const Entry& entry : entries_) differing |= entry.key ^ entries_.front().key;
  spare_.resize(entries_.size());
  const auto end = static_cast<int>(std::bit_width(differing));
  for (int shift = std::countr_zero(differing); shift < end; shift += 8) {
    std::array<std::size_t, 256> starts{};
    for (const Entry& entry : entries_) ++starts[entry.key >> shift & 255];
    std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), std::size_t{0});
    for (const Entry& entry : entries_) spare_[starts[entry.key >> shift & 255]++] = entry;
    entries_.swap(spare_);
  }
}

}  // namespace assay::engine
