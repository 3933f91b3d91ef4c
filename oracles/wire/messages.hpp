#pragma once

// The lines of the wire protocol, without their line feeds. docs/protocol.md defines them.

#include <array>
#include <cstdint>
#include <string_view>

#include "assay/oracles/backend.hpp"

namespace assay::oracles::wire {

inline constexpr int protocol_version = 1;

/// In the order of Stop::Kind.
inline constexpr std::array<std::string_view, 4> stop_names{"unsupported", "refused", "died",
                                                            "hung"};

/// A line that is not the protocol.
struct ProtocolError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A program, and the number that its reply repeats.
struct Job {
  std::int64_t id = 0;
  Program program;
};

/// After such a reply, the rest of its request goes unanswered.
inline bool ends_request(const Execution& execution) {
  return execution.stop && execution.stop->kind >= Stop::Kind::died;
}

std::string declaration_line(const Declaration& declaration);
std::string request_line(std::span<const Job> jobs, std::string_view kind = "run");
std::string reply_line(std::int64_t id, const Execution& execution);
std::string script_line(std::int64_t id, const std::string& script);

/// Each throws ProtocolError, and returns only tensors whose every element lies in their storage.
Declaration read_declaration(std::string_view line);
/// With `is_export`, it takes that kind of request too, and says which it was.
std::vector<Job> read_request(std::string_view line, bool* is_export = nullptr);
/// The reply to an `export` request. It is empty if the back end could not write the program.
std::string read_script(std::string_view line);
/// Also checks that the reply answers `job`. One that ends the request keeps no results.
Execution read_reply(std::string_view line, const Job& job, bool may_fuse = false);

}  // namespace assay::oracles::wire
