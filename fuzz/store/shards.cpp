#include "assay/fuzz/store/shards.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace assay::fuzz {

std::vector<std::string> missing_shards(const std::vector<Run>& runs) {
  const Run& latest = runs.back();
  const int count = std::stoi(latest.shard.substr(latest.shard.find('/') + 1));
  std::set<std::string> present;
  for (const Run& run : runs) {
    const bool has_worked = run.progress.complete || run.outcome.records.front().tally.cases > 0;
    if (has_worked && run.origin.seed == latest.origin.seed && run.options == latest.options)
      present.insert(run.shard);
  }
  std::vector<std::string> missing;
  for (int index = 0; index < count && count > 1; ++index) {
    if (std::string shard = fmt::format("{}/{}", index, count); !present.contains(shard))
      missing.push_back(std::move(shard));
  }
  return missing;
}

}  // namespace assay::fuzz
