#include "assay/cli/printing.hpp"

#include <stdio_ext.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

namespace assay::cli {

void print_out(const std::string& text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0)
    return;
  if (errno != EPIPE)
    throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
  ::__fpurge(stdout);
  std::clearerr(stdout);
}

void print_note(const std::string& line) { std::fputs((line + "\n").c_str(), stderr); }

}  // namespace assay::cli
