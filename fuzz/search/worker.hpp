#pragma once

#include <atomic>

#include "assay/fuzz/search/messages.hpp"
#include "assay/oracles/wire/line_buffer.hpp"

namespace assay::fuzz {

/// A forked process with back ends of its own, as its supervisor sees it.
class Worker {
 public:
  /// A `careful` worker rehearses each case of a back end in its own process, which is slow.
  /// Any other is only watched, and a crash or a limit ends it.
  Worker(const Plan& plan, const OpenBackendSet& open_backend_set, bool careful);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  bool is_careful() const { return careful_; }
  bool is_idle() const { return idle_; }
  int descriptor() const { return socket_; }

  void send(const Task& task);
  /// What it has said, without waiting. A death comes last.
  std::vector<Message> receive();

 private:
  /// When the case under way began, or zero. Both processes see it.
  using Stopwatch = std::atomic<std::chrono::steady_clock::duration>;

  [[noreturn]] void serve(const Plan& plan, const OpenBackendSet& open_backend_set) const;
  std::optional<oracles::Stop> overrun();
  int kill_and_reap();

  oracles::Limits limits_;
  bool careful_;
  bool idle_ = false;
  Stopwatch* stopwatch_;
  int socket_ = -1;
  pid_t id_ = 0;
  oracles::wire::LineBuffer lines_;
};

}  // namespace assay::fuzz
