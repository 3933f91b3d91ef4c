#pragma once

#include "assay/fuzz/search/plan.hpp"

namespace assay::cli {

/// From "I/N". Shards may be counted from 0 or from 1, since N/N is the same as 0/N.
fuzz::Shard shard_named(const std::string& text);
/// This task's share of a Slurm job array, and the whole outside one.
fuzz::Shard slurm_shard();

}  // namespace assay::cli
