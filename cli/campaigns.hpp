#pragma once

// What `fuzz` and `gate` have in common.

#include <filesystem>

#include "assay/cli/commands.hpp"
#include "assay/fuzz/search/campaign.hpp"

namespace assay::cli {

inline constexpr const char* default_out = "assay-out";

/// The filters, the seed and the limits. It says nothing of how many cases.
fuzz::Plan plan_of(const CommonOptions& common, const FuzzOptions& options);
/// Ctrl-C and SIGTERM end its work.
fuzz::Crew start_crew(const fuzz::Plan& plan, const fuzz::OpenBackendSet& open_backend_set);
/// Saves findings as they come, and shows progress.
fuzz::Watcher watcher_for(const std::filesystem::path& out);

/// From now on, the first Ctrl-C or SIGTERM only sets the flag.
const std::atomic<bool>& catch_interrupts();

}  // namespace assay::cli
