#pragma once

// NumPy's .npy format, versions 1 to 3.

#include <filesystem>
#include <functional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

#include "assay/core/literal.hpp"

namespace assay {

struct NpyError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A stream that claims to be `length` bytes long.
struct ByteSource {
  std::int64_t length;
  /// Fills the buffer unless the stream ends first, and returns how many bytes it gave.
  std::function<std::int64_t(std::span<std::byte>)> read;
};

// An array of over `max_bytes` is refused unread. Fortran order gives column-major strides.
// ml_dtypes saves bf16 as two bytes of no type, which are read only by who `expects_bf16`.
Literal read_npy(const ByteSource& source, std::int64_t max_bytes, bool expects_bf16 = false);
Literal read_npy_bytes(std::string_view bytes, std::int64_t max_bytes);
Literal read_npy_file(const std::filesystem::path& file, std::int64_t max_bytes,
                      bool expects_bf16 = false);

/// What numpy.save writes. It refuses bf16 and c32, which NumPy lacks.
std::string npy_bytes(const Literal& literal);

}  // namespace assay
