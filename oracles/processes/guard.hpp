#pragma once

// Surviving a back end that runs in this process.

#include <functional>
#include <memory>

#include "assay/oracles/processes/limits.hpp"

namespace assay::oracles {

using Work = std::function<void()>;
/// Does the work, or says why that would have ended or stalled this process.
using Guard = std::function<std::optional<Stop>(const Work&)>;

/// Tries the work in a forked copy of this process first, and does it only if the copy lives.
Guard rehearsing_guard(const Limits& limits);

/// `backend`, with each program run under `guard`.
/// With `tries_batches`, programs are guarded one by one only if their batch fails.
std::unique_ptr<Backend> guarded(std::unique_ptr<Backend> backend, Guard guard,
                                 bool tries_batches = false);

/// For a process just forked: it dies with its parent, and leaves no core dump.
void depend_on(pid_t parent);

}  // namespace assay::oracles
