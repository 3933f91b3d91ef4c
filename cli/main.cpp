#include <csignal>
#include <cstdio>
#include <iostream>
#include <system_error>

#include "assay/cli/command_line.hpp"
#include "assay/engine/machine/threads.hpp"

int main(int argc, char** argv) {
  try {
    // As many as libtorch gets: enough to test its threads, whatever the machine and the jobs.
    assay::engine::set_thread_count(2);
    // A write to a closed pipe, or past a limit on file size, should fail as on a full disk. Unlike
    // an ignored signal, a handler does not pass to the back ends.
    for (const int signal : {SIGPIPE, SIGXFSZ}) std::signal(signal, [](int) {});
    const int status = assay::cli::run_command_line(argc, argv);
    if (!std::cout.flush() || std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
      throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
    return status;
  } catch (const std::exception& error) {
    std::cerr << "assay: " << error.what() << '\n';
    return assay::cli::bad_usage;
  }
}
