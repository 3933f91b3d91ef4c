#include "assay/cli/shards.hpp"

#include <fmt/format.h>

#include <charconv>

#include <set>
#include "assay/cli/commands.hpp"

namespace assay::cli {
namespace {

/// -1 unless the whole text is a count.
std::int64_t count_in(std::string_view text) {
  int count = -1;
  const char* end = text.data() + text.size();
  return std::from_chars(text.begin(), end, count).ptr == end ? count : -1;
}

std::optional<std::int64_t> array_variable(const std::string& suffix) {
  const char* text = std::getenv(("SLURM_ARRAY_TASK_" + suffix).c_str());
  return text == nullptr ? std::nullopt : std::optional(count_in(text));
}

fuzz::Shard slurm_shard() {
  const auto task = array_variable("ID");
  if (!task) return {};
  const std::int64_t step = std::max<std::int64_t>(array_variable("STEP").value_or(1), 1);
  const auto first = array_variable("MIN");
  const auto last = array_variable("MAX");
  const std::optional<std::int64_t> places =
      first && last ? std::optional((*last - *first) / step + 1) : std::nullopt;
  const std::int64_t count = array_variable("COUNT").value_or(places.value_or(-1));
  if (*task < 0 || count < 1 || (places && count != *places))
    throw UsageError(
        "the tasks of this Slurm job array are not evenly spaced, or not counted: give --shard "
        "I/N");
  if (count == 1 && *task > 1)
    throw UsageError(fmt::format(
        "task {} is alone in its Slurm job array, so its shard is not known: give --shard I/N",
        *task));
  return {*task / step % count, count};
}

}  // namespace

fuzz::Shard shard_named(const std::string& text) {
  const std::size_t slash = text.find('/');
  const std::int64_t index = count_in(text.substr(0, slash));
  const std::int64_t count = slash == std::string::npos ? -1 : count_in(text.substr(slash + 1));
  if (index < 0 || count < 1 || index > count)
    throw UsageError(
        fmt::format("--shard: '{}' is not I/N, with I from 0 to N-1 or from 1 to N", text));
  return {index % count, count};
}

fuzz::Shard implied_shard(const std::vector<fuzz::Run>& runs) {
  std::set<std::string> recorded;
  for (const fuzz::Run& run : runs) recorded.insert(run.shard);
  if (recorded.size() != 1) return slurm_shard();
  const fuzz::Shard kept = shard_named(*recorded.begin());
  const auto task = array_variable("ID");
  if (!task || (kept.count > 1 && *task % kept.count == kept.index)) return kept;
  const fuzz::Shard of_task = slurm_shard();
  if (kept.count == 1 || (of_task.index == kept.index && of_task.count == kept.count))
    return of_task;
  throw UsageError(fmt::format(
      "this campaign is shard {}, and this is task {} of a Slurm job array: give --shard I/N",
      *recorded.begin(), *task));
}

}  // namespace assay::cli
