#pragma once

#include "assay/fuzz/search/plan.hpp"
#include "assay/fuzz/store/run.hpp"

namespace assay::cli {

/// From "I/N". Shards may be counted from 0 or from 1, since N/N is the same as 0/N.
fuzz::Shard shard_named(const std::string& text);
/// Without --shard: the one that the campaign has run so far, or else this task's of a Slurm job
/// array. It refuses where those disagree, or where a lone task could be any shard.
fuzz::Shard implied_shard(const std::vector<fuzz::Run>& runs);

}  // namespace assay::cli
