#include "assay/fuzz/search/outcome.hpp"

#include "assay/properties/generate/pairs.hpp"

namespace assay::fuzz {

std::pair<std::int64_t, std::int64_t> Record::pair_share() const {
  std::int64_t decided = 0;
  for (const auto& [op, kinds] : tally.pairs) decided += scope.contains(op) ? std::ssize(kinds) : 0;
  return {decided, properties::count_pairs(scope)};
}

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
