#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>

namespace assay::engine {

/// Fewer elements than this are not worth handing to a thread.
inline constexpr std::int64_t thread_grain = 16384;

using RangeWork = std::function<void(std::int64_t begin, std::int64_t end)>;

/// Cuts [0, count) into at most `most` ranges, for the threads. It rethrows what the first throws.
void share_ranges(std::int64_t count, std::int64_t most, const RangeWork& work);

/// Calls `work(begin, end)` on ranges that cover `count` independent tasks of `cost` elements each.
template <class Work>
void in_parallel(std::int64_t count, std::int64_t cost, const Work& work) {
  if (count == 0) return;
  const auto shares = static_cast<double>(count) * static_cast<double>(cost) / thread_grain;
  if (shares < 2 || count == 1) return work(std::int64_t{0}, count);
  share_ranges(count, static_cast<std::int64_t>(std::min(shares, static_cast<double>(count))),
               std::cref(work));
}

/// How many pieces of `size` hold `count`.
constexpr std::int64_t pieces_of(std::int64_t count, std::int64_t size) {
  return (count + size - 1) / size;
}

}  // namespace assay::engine
