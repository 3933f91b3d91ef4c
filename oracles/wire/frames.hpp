#pragma once

// Requests to run, and their replies, in binary, between programs of one build of assay.

#include "assay/oracles/wire/messages.hpp"

namespace assay::oracles::wire {

/// The capability of a back end that takes frames.
inline constexpr const char* binary = "binary";

std::string request_frame(std::span<const Job> jobs);
/// The execution has no stop: a reply with one is a line.
std::string reply_frame(std::int64_t id, const Execution& execution);

/// Each throws ProtocolError. The tensors are not checked here.
std::vector<Job> read_request_frame(std::string_view frame);
std::pair<std::int64_t, Execution> read_reply_frame(std::string_view frame);

}  // namespace assay::oracles::wire
