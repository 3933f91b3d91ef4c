#pragma once

#include <filesystem>

#include "assay/fuzz/gate/baseline.hpp"
#include "assay/fuzz/search/campaign.hpp"

namespace assay::cli {

/// Saves findings as they come, prints each cause that is new and not accepted, and shows progress.
/// `acceptance` must outlive it.
fuzz::Watcher announcing_watcher(const std::filesystem::path& out,
                                 const fuzz::Acceptance& acceptance);

}  // namespace assay::cli
