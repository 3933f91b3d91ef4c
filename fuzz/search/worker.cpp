#include "assay/fuzz/search/worker.hpp"

#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <system_error>
#include <utility>

#include "assay/fuzz/store/encoding.hpp"
#include "assay/oracles/wire/serve.hpp"

namespace assay::fuzz {
namespace {

using Clock = std::chrono::steady_clock;

/// If the other side is gone, the next read shows that.
void send_line(int socket, std::string line) {
  line += '\n';
  for (std::string_view rest = line; !rest.empty();) {
    const ssize_t count =
        TEMP_FAILURE_RETRY(::send(socket, rest.data(), rest.size(), MSG_NOSIGNAL));
    if (count < 0) return;
    rest.remove_prefix(count);
  }
}

bool is_readable(int descriptor) {
  pollfd watched{descriptor, POLLIN};
  return ::poll(&watched, 1, 0) > 0;
}

void do_tasks(int socket, const std::function<void(const Task&)>& perform) {
  oracles::wire::LineBuffer lines;
  while (TEMP_FAILURE_RETRY(lines.fill(socket)) > 0) {
    while (const auto line = lines.take_line()) perform(decoded<Task>(*line));
  }
}

/// Holds quick batches back and adds them to a later one, since a message costs as much as a case.
class Courier {
 public:
  explicit Courier(int socket) : socket_(socket) {}

  void deliver(Batch batch, bool at_once) {
    batch.outcome.add_counts(std::exchange(held_, {}));
    const auto has_findings = [](const Record& record) { return !record.findings.empty(); };
    if (!at_once && !batch.last && Clock::now() < due_ &&
        std::ranges::none_of(batch.outcome.records, has_findings)) {
      held_ = std::move(batch.outcome);
      return;
    }
    send_line(socket_, encoded(Message{.batch = std::move(batch)}));
    due_ = Clock::now() + oracles::polling_period;
  }

 private:
  int socket_;
  Outcome held_;
  Clock::time_point due_;
};

}  // namespace

Worker::Worker(const Plan& plan, const OpenBackendSet& open_backend_set, bool careful)
    : limits_(plan.limits), careful_(careful) {
  void* shared =
      ::mmap(nullptr, sizeof(Stopwatch), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  std::array<int, 2> ends{};
  if (shared == MAP_FAILED || ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) < 0)
    throw std::system_error(errno, std::generic_category(), "cannot start a worker");
  stopwatch_ = new (shared) Stopwatch();
  const pid_t supervisor = ::getpid();
  id_ = ::fork();
  if (id_ < 0) throw std::system_error(errno, std::generic_category(), "cannot start a worker");
  const std::size_t own = id_ == 0 ? 1 : 0;
  socket_ = ends.at(own);
  ::close(ends.at(1 - own));
  if (id_ != 0) return;
  oracles::depend_on(supervisor);
  // Out of the terminal's group, Ctrl-C reaches the supervisor alone.
  ::setpgid(0, 0);
  serve(plan, open_backend_set);
}

Worker::~Worker() {
  if (id_ != 0 && idle_) {
    ::shutdown(socket_, SHUT_WR);
    TEMP_FAILURE_RETRY(::waitpid(id_, nullptr, 0));
  } else if (id_ != 0) {
    kill_and_reap();
  }
  ::close(socket_);
  ::munmap(stopwatch_, sizeof(Stopwatch));
}

void Worker::serve(const Plan& plan, const OpenBackendSet& open_backend_set) const {
  const auto say = [&](const Message& message) { send_line(socket_, encoded(message)); };
  bool rehearses = careful_;
  const auto guard = [&, rehearsing = oracles::rehearsing_guard(plan.limits)](
                         const oracles::Work& work) -> std::optional<oracles::Stop> {
    if (rehearses) return rehearsing(work);
    const Clock::duration enclosing = stopwatch_->exchange(Clock::now().time_since_epoch());
    work();
    *stopwatch_ = enclosing;
    return std::nullopt;
  };
  try {
    BackendSet backend_set = open_backend_set();
    backend_set.protect(guard);
    Search search(plan, backend_set);
    search.on_shrinking([&](const std::string& id) { say({.shrinking = id}); });
    Greeting greeting{.block_count = search.plan().block_count()};
    for (const Subject& subject : backend_set.judged())
      greeting.declarations.push_back(subject.backend->declaration());
    say({.greeting = greeting});
    Courier courier(socket_);
    do_tasks(socket_, [&](const Task& task) {
      rehearses = careful_ || task.replay;
      if (task.replay) return say({.replayed = replay(backend_set, *task.replay, plan.seed)});
      search.run_block(task.block, task.counted, task.left,
                       [&](const Batch& batch) { courier.deliver(batch, careful_); });
    });
  } catch (const std::exception& error) {
    say({.death = error.what()});
  }
  ::_exit(0);
}

void Worker::send(const Task& task) {
  idle_ = false;
  send_line(socket_, encoded(task));
}

std::vector<Message> Worker::receive() {
  const bool closed = is_readable(socket_) && TEMP_FAILURE_RETRY(lines_.fill(socket_)) <= 0;
  std::vector<Message> messages;
  while (const auto line = lines_.take_line()) {
    const Message& message = messages.emplace_back(decoded<Message>(*line));
    if (message.shrinking) continue;
    idle_ = message.batch ? message.batch->last : !message.death;
    if (message.death) return messages;
  }
  if (closed) {
    messages.push_back({.death = "it " + oracles::wire::wait_status_text(kill_and_reap())});
  } else if (const auto stop = overrun()) {
    kill_and_reap();
    messages.push_back({.death = "it " + stop->message});
  }
  return messages;
}

std::optional<oracles::Stop> Worker::overrun() {
  const Clock::duration began = *stopwatch_;
  const Clock::duration taken = Clock::now().time_since_epoch() - began;
  if (began == Clock::duration::zero() || taken < oracles::polling_period) return std::nullopt;
  return limits_.overrun(taken, oracles::memory_of_process(id_));
}

int Worker::kill_and_reap() {
  const pid_t worker = std::exchange(id_, 0);
  ::kill(worker, SIGKILL);
  int status = 0;
  TEMP_FAILURE_RETRY(::waitpid(worker, &status, 0));
  return status;
}

}  // namespace assay::fuzz
