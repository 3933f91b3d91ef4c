#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <vector>

#include "assay/oracles/backend.hpp"

namespace assay::oracles {

/// Runs `command` as a child that speaks the wire protocol, and restarts it whenever it dies,
/// answers garbage, or takes over `time_limit` on one program. Throws StartError.
std::unique_ptr<Backend> process_backend(std::vector<std::string> command,
                                         std::chrono::milliseconds time_limit);

}  // namespace assay::oracles
