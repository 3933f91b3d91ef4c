#pragma once

#include <sys/types.h>

#include <chrono>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "assay/oracles/processes/limits.hpp"
#include "assay/oracles/wire/line_buffer.hpp"

namespace assay::oracles {

/// A process that trades lines on its standard streams. It has a process group of its own, which
/// is killed on destruction, or when this process dies.
class ChildProcess {
 public:
  /// Throws std::system_error if `command` cannot be run. No shell reads it.
  explicit ChildProcess(std::vector<std::string> command,
                        std::size_t longest_line = std::size_t{1} << 30);
  /// Takes over the two descriptors of a process that is running already, such as the caller.
  ChildProcess(int from_it, int to_it);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess();

  /// Queues a line, which is written while `receive` waits. Earlier error output is forgotten.
  void send(std::string_view line);
  /// The next line, valid until the next call. After a Stop the child is of no more use.
  /// `awaited` is how many lines are due, this one included.
  std::variant<std::string_view, Stop> receive(const Limits& limits, std::size_t awaited = 1);
  /// What it holds now, as Limits counts that.
  std::int64_t memory() const { return id_ == 0 ? 0 : memory_of_group(id_); }
  /// Whether the last Stop was for its memory.
  bool outgrew() const { return outgrew_; }
  /// `message`, and under it the end of the child's error output.
  std::string with_error_output(const std::string& message);

 private:
  struct Pipe {
    Pipe();
    Pipe(const Pipe&) = delete;
    Pipe& operator=(const Pipe&) = delete;
    ~Pipe();

    int reader = -1;
    int writer = -1;
  };

  void spawn(std::vector<std::string>& command);
  /// Waits for any stream to be ready, and moves what it can.
  void transfer(std::chrono::milliseconds patience);
  bool read_error_output();
  std::string await_exit();
  int kill_and_reap();

  /// The reader of `input_` stays open here, so a write to a dead child cannot raise SIGPIPE.
  Pipe input_;
  Pipe output_;
  Pipe errors_;
  Pipe lifeline_;
  pid_t id_ = 0;
  std::chrono::steady_clock::time_point next_look_;
  bool outgrew_ = false;
  std::size_t longest_line_ = std::size_t{1} << 30;
  std::string unsent_;
  std::size_t sent_ = 0;
  wire::LineBuffer lines_;
  std::string error_output_;
};

/// Runs the command or, if it is the one word "fd:IN,OUT", takes over those descriptors.
std::unique_ptr<ChildProcess> connect(const std::vector<std::string>& command);
bool names_descriptors(const std::vector<std::string>& command);

}  // namespace assay::oracles
