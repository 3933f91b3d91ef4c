#pragma once

#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <functional>
#include <string>

namespace assay::cli {

/// One line that rewrites itself on a terminal, and a line every half minute in a log.
class Progress {
 public:
  Progress() = default;
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() {
    if (on_terminal_) std::fputs("\r\033[K", stderr);
  }

  void show(const std::function<std::string()>& line) {
    const auto now = std::chrono::steady_clock::now();
    if (now - shown_ < std::chrono::milliseconds(on_terminal_ ? 100 : 30'000)) return;
    shown_ = now;
    // Wrapping is turned off for the line, or a narrow terminal would scroll.
    std::fputs((on_terminal_ ? "\r\033[K\033[?7l" + line() + "\033[?7h" : line() + "\n").c_str(),
               stderr);
  }

  /// A line that stays.
  void say(const std::string& line) const {
    std::fputs(((on_terminal_ ? "\r\033[K" : "") + line + "\n").c_str(), stderr);
  }

 private:
  bool on_terminal_ = isatty(STDERR_FILENO) != 0;
  std::chrono::steady_clock::time_point shown_ = std::chrono::steady_clock::now();
};

}  // namespace assay::cli
