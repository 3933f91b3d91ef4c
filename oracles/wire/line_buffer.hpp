#pragma once

#include <unistd.h>

#include <array>
#include <optional>
#include <string>

namespace assay::oracles::wire {

/// Cuts what is read from a descriptor into lines.
class LineBuffer {
 public:
  /// Calls `read` once, and returns its result.
  ssize_t fill(int descriptor) {
    bytes_.erase(0, start_);
    searched_ -= start_;
    start_ = 0;
    std::array<char, 1 << 16> chunk;
    const ssize_t count = ::read(descriptor, chunk.data(), chunk.size());
    if (count > 0) bytes_.append(chunk.data(), count);
    return count;
  }

  /// The next whole line, valid until the next `fill`.
  std::optional<std::string_view> take_line() {
    const std::size_t end = bytes_.find('\n', searched_);
    searched_ = end == std::string::npos ? bytes_.size() : end + 1;
    if (end == std::string::npos) return std::nullopt;
    const std::string_view line(bytes_.data() + start_, end - start_);
    start_ = searched_;
    return line;
  }

  std::size_t size() const { return bytes_.size() - start_; }

 private:
  std::string bytes_;
  std::size_t start_ = 0;
  std::size_t searched_ = 0;
};

}  // namespace assay::oracles::wire
