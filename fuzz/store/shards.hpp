#pragma once

#include "assay/fuzz/store/run.hpp"

namespace assay::fuzz {

/// The shards that have judged no case of the latest search, whose runs are the last of `runs`.
/// A search is a seed with its options. Earlier ones are past, and had their own reports.
std::vector<std::string> missing_shards(const std::vector<Run>& runs);

}  // namespace assay::fuzz
