#include "assay/fuzz/search/outcome.hpp"

namespace assay::fuzz {

void Outcome::add_counts(const Outcome& other) {
  for (std::size_t side = 0; side < other.records.size(); ++side) {
    if (side == records.size()) records.push_back({other.records[side].declaration});
    records[side].tally += other.records[side].tally;
    records[side].scope.insert(other.records[side].scope.begin(), other.records[side].scope.end());
  }
  not_generated += other.not_generated;
  for (const auto& [cause, count] : other.worker_deaths) worker_deaths[cause] += count;
  lost_blocks += other.lost_blocks;
  elapsed += other.elapsed;
  shrinking += other.shrinking;
  if (other.slowest.whole > slowest.whole) slowest = other.slowest;
}

}  // namespace assay::fuzz
