#include "assay/oracles/libtorch/fork_server.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "assay/oracles/wire/frames.hpp"
#include "assay/oracles/wire/serve.hpp"

namespace assay::oracles::libtorch {

int serve_forked(Backend& backend, const std::function<void()>& prepare_worker, int in, int out,
                 bool is_direct) {
  constexpr int renewed = 75;
  // Unlike RLIMIT_CORE, this also stops core dumps that are piped to a handler.
  ::prctl(PR_SET_DUMPABLE, 0);
  Declaration declared = backend.declaration();
  if (is_direct) declared.capabilities.insert({renews, wire::binary});
  wire::write_line(out, wire::declaration_line(declared));
  while (true) {
    const pid_t worker = ::fork();
    if (worker < 0) throw std::system_error(errno, std::generic_category(), "fork");
    if (worker == 0) {
      prepare_worker();
      ::_exit(wire::answer_requests(backend, in, out) == wire::Ending::renewal ? renewed : 0);
    }
    int status = 0;
    TEMP_FAILURE_RETRY(::waitpid(worker, &status, 0));
    if (WIFEXITED(status) && WEXITSTATUS(status) == renewed) {
      wire::write_line(out, R"({"renewed":true})");
      continue;
    }
    if (WIFEXITED(status)) return WEXITSTATUS(status);
    const Stop death{Stop::Kind::died, "the back end " + wire::wait_status_text(status)};
    wire::write_line(out, wire::reply_line(0, {.stop = death}));
  }
}

}  // namespace assay::oracles::libtorch
