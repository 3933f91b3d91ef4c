#include "assay/oracles/processes/guard.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <system_error>

#include "assay/oracles/judging/prefix.hpp"
#include "assay/oracles/wire/serve.hpp"

namespace assay::oracles {
namespace {

[[noreturn]] void rehearse(const Work& work, pid_t parent, int finished) {
  depend_on(parent);
  try {
    work();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the real run throws it again.
  }
  ::_exit(::write(finished, "", 1) == 1 ? 0 : 1);
}

/// The copy writes one byte when it has finished. Its pipe closes without one if it dies.
std::optional<Stop> await_rehearsal(pid_t copy, int finished, const Limits& limits) {
  const auto start = std::chrono::steady_clock::now();
  const std::int64_t inherited = memory_of_process(::getpid());
  pollfd watched{finished, POLLIN};
  std::optional<Stop> stop;
  while (!stop && ::poll(&watched, 1, polling_period.count()) <= 0) {
    stop = limits.overrun(std::chrono::steady_clock::now() - start,
                          memory_of_process(copy) - inherited);
  }
  if (stop) ::kill(copy, SIGKILL);
  int status = 0;
  TEMP_FAILURE_RETRY(::waitpid(copy, &status, 0));
  if (stop || (watched.revents & POLLIN) != 0) return stop;
  return Stop{Stop::Kind::died, wire::wait_status_text(status)};
}

class GuardedBackend final : public Backend {
 public:
  GuardedBackend(std::unique_ptr<Backend> inner, Guard guard, bool tries_batches)
      : inner_(std::move(inner)), guard_(std::move(guard)), tries_batches_(tries_batches) {}

  const Declaration& declaration() const override { return inner_->declaration(); }

  std::vector<Execution> run_batch(std::span<const Program> programs) override {
    std::vector<Execution> executions(programs.size());
    if (tries_batches_ && programs.size() > 1 &&
        !guard_([&] { executions = inner_->run_batch(programs); }))
      return executions;
    for (std::size_t i = 0; i < programs.size(); ++i) {
      if (auto stop = attempt(programs[i], executions[i]))
        executions[i] = locate_fault(programs[i], std::move(*stop));
    }
    return executions;
  }

 private:
  std::optional<Stop> attempt(const Program& program, Execution& execution) {
    return guard_([&] { execution = inner_->run(program); });
  }

  /// The shortest prefix that fails ends in the step at fault.
  Execution locate_fault(const Program& program, Stop stop) {
    Execution finished;
    for (std::size_t count = 1; count < program.steps.size(); ++count) {
      if (attempt(prefix(program, count), finished)) break;
    }
    finished.stop = std::move(stop);
    return finished;
  }

  std::unique_ptr<Backend> inner_;
  Guard guard_;
  bool tries_batches_;
};

}  // namespace

void depend_on(pid_t parent) {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (::getppid() != parent) ::_exit(1);
  // A limit of one byte also stops the dumps that are piped to a handler.
  const rlimit one_byte{1, 1};
  ::setrlimit(RLIMIT_CORE, &one_byte);
}

Guard rehearsing_guard(const Limits& limits) {
  return [limits](const Work& work) -> std::optional<Stop> {
    const pid_t self = ::getpid();
    std::array<int, 2> ends{};
    const pid_t copy = ::pipe(ends.data()) < 0 ? -1 : ::fork();
    if (copy < 0) throw std::system_error(errno, std::generic_category(), "fork");
    if (copy == 0) rehearse(work, self, ends[1]);
    ::close(ends[1]);
    const std::optional<Stop> stop = await_rehearsal(copy, ends[0], limits);
    ::close(ends[0]);
    if (stop) return Stop{stop->kind, "the back end " + stop->message};
    work();
    return std::nullopt;
  };
}

std::unique_ptr<Backend> guarded(std::unique_ptr<Backend> backend, Guard guard,
                                 bool tries_batches) {
  return std::make_unique<GuardedBackend>(std::move(backend), std::move(guard), tries_batches);
}

}  // namespace assay::oracles
