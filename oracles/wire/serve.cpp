#include "assay/oracles/wire/serve.hpp"

#include <fmt/format.h>
#include <sys/wait.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <map>
#include <system_error>

#include "assay/oracles/wire/frames.hpp"
#include "assay/oracles/wire/line_buffer.hpp"

namespace assay::oracles::wire {
namespace {

/// Each reply leaves before the next program starts, so that a death is laid on the right one.
void answer(Backend& backend, std::string_view request, int out) {
  bool is_export = false;
  for (const Job& job :
       read_request(request, backend.declaration().exports ? &is_export : nullptr)) {
    if (is_export) {
      write_line(out, script_line(job.id, backend.python_of(job.program)));
      continue;
    }
    const Execution execution = backend.run(job.program);
    write_line(out, is_frame(request) && !execution.stop ? reply_frame(job.id, execution)
                                                         : reply_line(job.id, execution));
    if (ends_request(execution)) return;
  }
}

}  // namespace

void serve(Backend& backend, int in, int out) {
  write_line(out, declaration_line(backend.declaration()));
  answer_requests(backend, in, out);
}

Ending answer_requests(Backend& backend, int in, int out) {
  const std::string renewal = request_line({}, "renew");
  LineBuffer requests;
  while (const ssize_t count = requests.fill(in)) {
    if (count < 0 && errno != EINTR)
      throw std::system_error(errno, std::generic_category(), "read");
    while (const auto request = requests.take_line()) {
      if (*request == renewal) return Ending::renewal;
      answer(backend, *request, out);
    }
  }
  return Ending::closed;
}

void write_line(int out, std::string line) {
  line += '\n';
  for (std::string_view rest = line; !rest.empty();) {
    const ssize_t count = TEMP_FAILURE_RETRY(::write(out, rest.data(), rest.size()));
    if (count < 0) throw std::system_error(errno, std::generic_category(), "write");
    rest.remove_prefix(count);
  }
}

std::string wait_status_text(int status) {
  if (WIFEXITED(status)) return fmt::format("exited with status {}", WEXITSTATUS(status));
  // glibc has these names only from 2.32 on.
  static const std::map<int, std::string_view> names{
      {SIGABRT, "ABRT"}, {SIGALRM, "ALRM"}, {SIGBUS, "BUS"},   {SIGFPE, "FPE"},
      {SIGHUP, "HUP"},   {SIGILL, "ILL"},   {SIGINT, "INT"},   {SIGKILL, "KILL"},
      {SIGPIPE, "PIPE"}, {SIGQUIT, "QUIT"}, {SIGSEGV, "SEGV"}, {SIGSYS, "SYS"},
      {SIGTERM, "TERM"}, {SIGTRAP, "TRAP"}, {SIGXCPU, "XCPU"}};
  const auto name = names.find(WTERMSIG(status));
  return name != names.end() ? fmt::format("was killed by SIG{}", name->second)
                             : fmt::format("was killed by signal {}", WTERMSIG(status));
}

}  // namespace assay::oracles::wire
