#pragma once

// The back end's side of the wire protocol, over blocking descriptors.

#include "assay/oracles/backend.hpp"

namespace assay::oracles::wire {

/// Declares `backend` on `out`, then answers the requests on `in` until it closes.
/// Throws ProtocolError on a bad request, and std::system_error if a descriptor fails.
void serve(Backend& backend, int in, int out);

enum class Ending { closed, renewal };

/// The second half of `serve`, for a server that has declared itself already.
Ending answer_requests(Backend& backend, int in, int out);

void write_line(int out, std::string line);

/// "was killed by SIGFPE", "exited with status 3": the end of a process, from its wait status.
std::string wait_status_text(int status);

}  // namespace assay::oracles::wire
