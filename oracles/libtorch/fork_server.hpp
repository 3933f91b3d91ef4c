#pragma once

#include <functional>

#include "assay/oracles/backend.hpp"

namespace assay::oracles::libtorch {

/// Serves `backend` from a forked worker. When a signal kills the worker, it reports that and
/// forks again, which is far quicker than loading the library anew. Threads do not survive a
/// fork, so `prepare_worker` is the place to start them. Returns the exit status.
/// A program that passes the declaration on may know neither `renew` nor frames, so those are
/// declared only if assay itself is at the other end: `is_direct`.
int serve_forked(Backend& backend, const std::function<void()>& prepare_worker, int in, int out,
                 bool is_direct);

}  // namespace assay::oracles::libtorch
