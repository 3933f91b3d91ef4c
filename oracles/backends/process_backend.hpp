#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <vector>

#include "assay/oracles/processes/limits.hpp"

namespace assay::oracles {

/// Runs `command` as a child that speaks the wire protocol, and restarts it whenever it dies,
/// answers garbage, or passes a limit on one program. Throws StartError.
std::unique_ptr<Backend> process_backend(std::vector<std::string> command, const Limits& limits);

/// The same child, asked to stop at a quick stage of its compiler. It is null for a back end that
/// has no such stage, and must not outlive `backend`.
std::unique_ptr<Backend> quick_stage_of(Backend& backend);

}  // namespace assay::oracles
