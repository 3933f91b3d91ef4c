#include "assay/oracles/processes/child_process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <sstream>
#include <system_error>
#include <thread>
#include <utility>

#include "assay/oracles/wire/serve.hpp"

namespace assay::oracles {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

constexpr std::size_t kept_error_bytes = 4096;
constexpr auto quickest_reply = 25us;

void close_end(int& descriptor) {
  if (descriptor >= 0) ::close(std::exchange(descriptor, -1));
}

/// Leaves the child unreaped, which keeps its group's id from being reused.
bool has_exited(pid_t child) {
  siginfo_t info{};
  return ::waitid(P_PID, child, &info, WEXITED | WNOHANG | WNOWAIT) < 0 || info.si_pid != 0;
}

}  // namespace

ChildProcess::Pipe::Pipe() {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) < 0) throw std::system_error(errno, std::generic_category());
  reader = ends[0];
  writer = ends[1];
}

ChildProcess::Pipe::~Pipe() {
  close_end(reader);
  close_end(writer);
}

ChildProcess::ChildProcess(std::vector<std::string> command, std::size_t longest_line)
    : longest_line_(longest_line) {
  spawn(command);
  // When the last writer of the lifeline closes, the kernel kills the group that holds its reader.
  ::fcntl(lifeline_.reader, F_SETOWN, -id_);
  ::fcntl(lifeline_.reader, F_SETSIG, SIGKILL);
  ::fcntl(lifeline_.reader, F_SETFL, O_ASYNC);
  close_end(lifeline_.reader);
  close_end(output_.writer);
  close_end(errors_.writer);
  for (const int end : {input_.writer, output_.reader, errors_.reader}) {
    ::fcntl(end, F_SETFL, O_NONBLOCK);
  }
}

ChildProcess::ChildProcess(int from_it, int to_it) {
  close_end(errors_.reader);
  for (const auto& [given, own] : {std::pair(from_it, output_.reader), {to_it, input_.writer}}) {
    if (::dup3(given, own, O_CLOEXEC) < 0) throw std::system_error(errno, std::generic_category());
    ::close(given);
    ::fcntl(own, F_SETFL, O_NONBLOCK);
  }
}

bool names_descriptors(const std::vector<std::string>& command) {
  return command.size() == 1 && command.front().starts_with("fd:");
}

std::unique_ptr<ChildProcess> connect(const std::vector<std::string>& command) {
  if (!names_descriptors(command)) return std::make_unique<ChildProcess>(command);
  std::istringstream text(command.front().substr(3));
  int from_it = -1;
  int to_it = -1;
  (text >> from_it).ignore(1) >> to_it;
  if (!text || std::min(::fcntl(from_it, F_GETFD), ::fcntl(to_it, F_GETFD)) < 0)
    throw std::system_error(EBADF, std::generic_category());
  return std::make_unique<ChildProcess>(from_it, to_it);
}

ChildProcess::~ChildProcess() {
  if (id_ != 0) kill_and_reap();
}

void ChildProcess::spawn(std::vector<std::string>& command) {
  if (command.empty()) throw std::system_error(EINVAL, std::generic_category(), "no command");
  std::vector<char*> words(command.size() + 1);
  std::ranges::transform(command, words.begin(), [](std::string& word) { return word.data(); });
  posix_spawn_file_actions_t streams;
  posix_spawn_file_actions_init(&streams);
  posix_spawn_file_actions_adddup2(&streams, input_.reader, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&streams, output_.writer, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&streams, errors_.writer, STDERR_FILENO);
  posix_spawn_file_actions_adddup2(&streams, lifeline_.reader, lifeline_.reader);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  const int error = ::posix_spawnp(&id_, words[0], &streams, &attributes, words.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&streams);
  if (error != 0) throw std::system_error(error, std::generic_category());
}

void ChildProcess::send(std::string_view line) {
  unsent_.erase(0, std::exchange(sent_, 0));
  unsent_.append(line).push_back('\n');
  error_output_.clear();
}

std::variant<std::string_view, Stop> ChildProcess::receive(const Limits& limits,
                                                           std::size_t awaited) {
  const Clock::time_point start = Clock::now();
  // The looks go on from one reply to the next, or a back end that answers quickly would have none.
  next_look_ = std::min(next_look_, start + std::min(polling_period, limits.time));
  while (true) {
    if (const auto line = lines_.take_line()) return *line;
    if (output_.reader < 0) return Stop{Stop::Kind::died, await_exit()};
    if (lines_.size() > longest_line_) {
      return Stop{Stop::Kind::died, fmt::format("wrote a line of over {} bytes", longest_line_)};
    }
    if (Clock::now() < next_look_) {
      // Being woken for each line costs both sides more than a small program does.
      if (awaited >= 4 && sent_ == unsent_.size())
        std::this_thread::sleep_for(awaited * quickest_reply);
      if (sent_ == unsent_.size()) awaited = 0;
      transfer(polling_period);
      continue;
    }
    const std::int64_t bytes = id_ == 0 ? 0 : memory() + std::int64_t(lines_.size());
    if (const auto stop = limits.overrun(Clock::now() - start, bytes)) {
      // Something that a dead child started may still hold its output open.
      if (id_ != 0 && has_exited(id_)) return Stop{Stop::Kind::died, await_exit()};
      outgrew_ = bytes > limits.memory;
      return *stop;
    }
    next_look_ = Clock::now() + polling_period;
  }
}

void ChildProcess::transfer(std::chrono::milliseconds patience) {
  std::array<pollfd, 3> streams{{{sent_ < unsent_.size() ? input_.writer : -1, POLLOUT},
                                 {output_.reader, POLLIN},
                                 {errors_.reader, POLLIN}}};
  if (::poll(streams.data(), streams.size(), static_cast<int>(patience.count())) <= 0) return;
  if (streams[0].revents != 0) {
    const ssize_t count = ::write(input_.writer, &unsent_[sent_], unsent_.size() - sent_);
    sent_ += std::max<ssize_t>(count, 0);
  }
  if (streams[1].revents != 0 && lines_.fill(output_.reader) == 0) close_end(output_.reader);
  if (streams[2].revents != 0) read_error_output();
}

bool ChildProcess::read_error_output() {
  std::array<char, 1 << 16> chunk;
  const ssize_t count = errors_.reader < 0 ? 0 : ::read(errors_.reader, chunk.data(), chunk.size());
  if (count == 0) close_end(errors_.reader);
  if (count <= 0) return false;
  error_output_.append(chunk.data(), count);
  error_output_.erase(0, error_output_.size() - std::min(error_output_.size(), kept_error_bytes));
  return true;
}

std::string ChildProcess::with_error_output(const std::string& message) {
  // The bound lets go of a child that never stops writing.
  int reads_left = 16;
  while (reads_left > 0 && read_error_output()) --reads_left;
  const std::size_t last = error_output_.find_last_not_of(" \r\n");
  return last == std::string::npos ? message : message + "\n" + error_output_.substr(0, last + 1);
}

std::string ChildProcess::await_exit() {
  if (id_ == 0) return "closed its connection";
  const Clock::time_point deadline = Clock::now() + 1s;
  while (!has_exited(id_)) {
    if (Clock::now() > deadline) return "closed its standard output";
    transfer(1ms);
  }
  return wire::wait_status_text(kill_and_reap());
}

int ChildProcess::kill_and_reap() {
  const pid_t child = std::exchange(id_, 0);
  ::kill(-child, SIGKILL);
  int status = 0;
  TEMP_FAILURE_RETRY(::waitpid(child, &status, 0));
  return status;
}

}  // namespace assay::oracles
