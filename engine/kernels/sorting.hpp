#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace assay::engine {

enum class Direction { ascending, descending };

/// Orders the positions of one row at a time, stably, with NaN above every number.
class Sorter {
 public:
  void load(std::span<const double> row, Direction direction);
  void load(std::span<const std::int64_t> row, Direction direction);

  /// Fills `positions` with the first of the sorted order.
  void first_positions(std::span<std::int64_t> positions);
  /// The position that the sorted order has at `rank`.
  std::int64_t position_at(std::int64_t rank);

 private:
  struct Entry {
    std::uint64_t key;
    std::int64_t position;
    auto operator<=>(const Entry&) const = default;
  };

  void sort_by_bytes();

  std::vector<Entry> entries_, spare_;
};

}  // namespace assay::engine
