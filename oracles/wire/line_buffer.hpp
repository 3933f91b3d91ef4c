#pragma once

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>

namespace assay::oracles::wire {

/// A frame is this mark, a count in 8 bytes, and so many bytes of any value. A line feed follows
/// it.
inline constexpr std::string_view frame_mark{"\0bin", 4};
inline constexpr std::size_t frame_header_size = frame_mark.size() + sizeof(std::uint64_t);

inline bool is_frame(std::string_view message) { return message.starts_with(frame_mark); }

/// Cuts what is read from a descriptor into lines and frames.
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

  /// The next whole line or frame, valid until the next `fill`.
  std::optional<std::string_view> take_line() {
    if (is_frame(std::string_view(bytes_).substr(start_))) {
      if (size() < frame_header_size) return std::nullopt;
      std::uint64_t count = 0;
      std::memcpy(&count, &bytes_[start_ + frame_mark.size()], sizeof count);
      if (size() - frame_header_size < count) return std::nullopt;
      searched_ = std::max(searched_, start_ + frame_header_size + count);
    }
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
