#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>

#include "assay/oracles/backend.hpp"

namespace assay::oracles {

/// What one case may take.
struct Limits {
  std::chrono::milliseconds time = std::chrono::seconds(20);
  /// Resident bytes that no file backs.
  std::int64_t memory = std::int64_t{4} << 30;

  /// Says why a case that has taken this much must stop. The message has no subject.
  std::optional<Stop> overrun(std::chrono::nanoseconds taken, std::int64_t bytes) const;
};

/// How often a case's memory is read. A limit on address space would need no polling, but JAX, CUDA
/// and the sanitizers reserve far more than they use.
inline constexpr std::chrono::milliseconds polling_period{50};

std::int64_t memory_of_process(pid_t process);
std::int64_t memory_of_group(pid_t group);

}  // namespace assay::oracles
