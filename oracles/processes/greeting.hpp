#pragma once

#include <functional>

#include "assay/oracles/processes/child_process.hpp"

namespace assay::oracles {

/// Starts a command and gives its first line to `read`, which may throw wire::ProtocolError.
/// Throws StartError, with the child's error output.
std::unique_ptr<ChildProcess> greet(const std::vector<std::string>& command,
                                    std::chrono::milliseconds time_limit,
                                    const std::function<void(std::string_view)>& read);

}  // namespace assay::oracles
