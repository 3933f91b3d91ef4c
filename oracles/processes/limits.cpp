#include "assay/oracles/processes/limits.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

namespace assay::oracles {

std::optional<Stop> Limits::overrun(std::chrono::nanoseconds taken, std::int64_t bytes) const {
  if (bytes > memory)
    return Stop{Stop::Kind::died, fmt::format("used over {} MiB of memory", memory >> 20)};
  if (taken < time) return std::nullopt;
  return Stop{Stop::Kind::hung,
              fmt::format("gave no answer in {} s", std::chrono::duration<double>(time).count())};
}

std::int64_t memory_of_process(pid_t process) {
  std::int64_t reserved = 0;
  std::int64_t resident = 0;
  std::int64_t from_files = 0;
  std::ifstream(fmt::format("/proc/{}/statm", process)) >> reserved >> resident >> from_files;
  return (resident - from_files) * ::sysconf(_SC_PAGESIZE);
}

std::int64_t memory_of_group(pid_t group) {
  std::int64_t bytes = 0;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    const auto process =
        static_cast<pid_t>(std::strtol(entry.path().filename().c_str(), nullptr, 10));
    if (process > 0 && ::getpgid(process) == group) bytes += memory_of_process(process);
  }
  return bytes;
}

}  // namespace assay::oracles
