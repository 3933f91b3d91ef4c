#include <malloc.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "assay/oracles/libtorch/backend.hpp"
#include "assay/oracles/libtorch/fork_server.hpp"

namespace {

/// Idle OpenMP threads spin unless told otherwise, and the runtime reads that setting as it loads,
/// before `main`. So the process starts again with it set, before any library has initialised.
void restart_with_passive_threads(int /*count*/, char** arguments, char** environment) {
  environ = environment;
  if (std::getenv("OMP_WAIT_POLICY") != nullptr) return;
  ::setenv("OMP_WAIT_POLICY", "passive", 1);
  ::setenv("OPENBLAS_NUM_THREADS", "1", 1);
  ::execv("/proc/self/exe", arguments);
}

[[gnu::used, gnu::section(".preinit_array")]] auto* const before_libraries =
    restart_with_passive_threads;

}  // namespace

int main(int count, char** arguments) try {
  namespace libtorch = assay::oracles::libtorch;
  // What a library prints joins the error output, and stays out of the protocol.
  const int out = ::dup(STDOUT_FILENO);
  ::dup2(STDERR_FILENO, STDOUT_FILENO);
  // Fresh memory holds 0x55 bytes, so a kernel that reads it fails, and in the same way each time.
  ::mallopt(M_PERTURB, 0xaa);
  const auto backend = libtorch::make_backend(ASSAY_BACKEND_NAME, ASSAY_BACKEND_REMARK);
  return libtorch::serve_forked(*backend, libtorch::start_threads, STDIN_FILENO, out,
                                count > 1 && arguments[1] == std::string_view("--direct"));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
