// A file is a magic string, a version, the length of the header, the header, and the elements.

#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "assay/core/npy.hpp"
#include "assay/core/npy/header.hpp"

namespace assay {
namespace {

using Bytes = std::vector<std::byte>;

constexpr std::string_view magic = "\x93NUMPY";
constexpr std::int64_t max_header_bytes = 65'535;
constexpr std::size_t data_alignment = 64;

std::string_view text_of(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

class Stream {
 public:
  explicit Stream(const ByteSource& source) : source_(source), left_(source.length) {}

  std::int64_t left() const { return left_; }

  /// Memory grows only as bytes arrive, since the source's length may be a lie too.
  Bytes take(std::int64_t count) {
    Bytes bytes;
    while (std::ssize(bytes) < count) {
      const std::int64_t filled = std::ssize(bytes);
      const std::int64_t wanted = std::min(count - filled, std::max<std::int64_t>(filled, 1 << 20));
      bytes.reserve(filled + wanted);
      bytes.resize(filled + wanted);
      if (count > left_ || source_.read(std::span(bytes).subspan(filled)) != wanted) {
        throw NpyError("the file is truncated");
      }
    }
    left_ -= count;
    return bytes;
  }

  void require_end() const {
    std::byte extra{};
    if (source_.read({&extra, 1}) != 0) throw NpyError("more data follows the array");
  }

 private:
  const ByteSource& source_;
  std::int64_t left_;
};

npy::Header read_header(Stream& stream) {
  if (const Bytes start = stream.take(std::ssize(magic)); text_of(start) != magic)
    throw NpyError(text_of(start) == "versio" && text_of(stream.take(17)) == "n https://git-lfs"
                       ? "it is a Git LFS pointer, and not the file: run `git lfs pull`"
                       : "it is not an npy file");
  const Bytes version = stream.take(2);
  const int major = std::to_integer<int>(version[0]), minor = std::to_integer<int>(version[1]);
  if (major < 1 || major > 3 || minor != 0) {
    throw NpyError(fmt::format("npy version {}.{} is not supported", major, minor));
  }
  const Bytes digits = stream.take(major == 1 ? 2 : 4);
  std::int64_t length = 0;
  for (auto digit = digits.rbegin(); digit != digits.rend(); ++digit) {
    length = 256 * length + std::to_integer<int>(*digit);
  }
  if (length > max_header_bytes) {
    throw NpyError(
        fmt::format("a header of {} bytes is over the limit of {}", length, max_header_bytes));
  }
  return npy::parse_header(text_of(stream.take(length)));
}

/// Zero sizes count as one in the overflow check, as they do in strides.
std::int64_t data_bytes(const npy::Header& header) {
  std::int64_t span = byte_size(header.dtype);
  for (const std::int64_t size : header.shape) {
    if (__builtin_mul_overflow(span, std::max<std::int64_t>(size, 1), &span)) {
      throw NpyError("the size of " + type_text(header.dtype, header.shape) + " overflows");
    }
  }
  return element_count(header.shape) * byte_size(header.dtype);
}

Layout column_major(const Shape& shape) {
  Layout layout = Layout::dense({shape.rbegin(), shape.rend()});
  std::ranges::reverse(layout.strides);
  return layout;
}

/// Whether the elements lie as in `wanted`, whose strides do not matter on axes of size 1.
bool lies_as(const Literal& literal, const Layout& wanted) {
  for (std::size_t axis = 0; axis < literal.shape.size(); ++axis) {
    if (literal.shape[axis] > 1 && literal.layout.strides[axis] != wanted.strides[axis])
      return false;
  }
  return true;
}

void make_native(Bytes& data, const npy::Header& header) {
  if (header.dtype == DType::boolean) {
    std::ranges::replace_if(
        data, [](std::byte flag) { return flag != std::byte{0}; }, std::byte{1});
  }
  if (!header.is_swapped) return;
  const std::int64_t width = byte_size(part_dtype(header.dtype));
  for (auto part = data.begin(); part != data.end(); part += width)
    std::reverse(part, part + width);
}

}  // namespace

Literal read_npy(const ByteSource& source, std::int64_t max_bytes, bool expects_bf16) {
  Stream stream(source);
  const npy::Header header = read_header(stream);
  if (header.is_untyped && !expects_bf16)
    throw NpyError("its elements are two bytes of no type, as bf16 is saved; declare it as bf16");
  const std::int64_t needed = data_bytes(header);
  const std::string type = type_text(header.dtype, header.shape);
  if (needed != stream.left()) {
    throw NpyError(fmt::format("the header declares {}, which takes {} bytes, but {} follow{}",
                               type, needed, stream.left(),
                               needed > stream.left() ? ": it is truncated" : ""));
  }
  if (needed > max_bytes) {
    throw NpyError(fmt::format("{} is over the size limit of {} bytes", type, max_bytes));
  }
  Bytes data = stream.take(needed);
  stream.require_end();
  make_native(data, header);
  return {header.dtype, header.shape,
          header.is_fortran ? column_major(header.shape) : Layout::dense(header.shape),
          std::move(data)};
}

Literal read_npy_bytes(std::string_view bytes, std::int64_t max_bytes) {
  const auto read = [&bytes](std::span<std::byte> buffer) {
    const std::size_t count = bytes.copy(reinterpret_cast<char*>(buffer.data()), buffer.size());
    bytes.remove_prefix(count);
    return static_cast<std::int64_t>(count);
  };
  return read_npy({std::ssize(bytes), read}, max_bytes);
}

Literal read_npy_file(const std::filesystem::path& file, std::int64_t max_bytes,
                      bool expects_bf16) {
  std::error_code fault;
  const auto length = static_cast<std::int64_t>(std::filesystem::file_size(file, fault));
  if (fault) throw NpyError("cannot read it: " + fault.message());
  std::ifstream in(file, std::ios::binary);
  if (!in) throw NpyError("cannot open it: " + std::generic_category().message(errno));
  const auto read = [&in](std::span<std::byte> buffer) {
    return in.read(reinterpret_cast<char*>(buffer.data()), std::ssize(buffer)).gcount();
  };
  return read_npy({length, read}, max_bytes, expects_bf16);
}

std::string npy_bytes(const Literal& literal) {
  const bool is_row_major = literal.size() == 0 || lies_as(literal, Layout::dense(literal.shape));
  const bool is_fortran = !is_row_major && lies_as(literal, column_major(literal.shape));
  if (!is_row_major && !is_fortran) return npy_bytes(literal.dense());

  std::string header = npy::header_text(literal.dtype, literal.shape, is_fortran);
  const std::size_t unpadded = magic.size() + 4 + header.size() + 1;
  header += std::string(data_alignment - unpadded % data_alignment, ' ') + '\n';
  std::string bytes(magic);
  bytes += {1, 0, static_cast<char>(header.size() % 256), static_cast<char>(header.size() / 256)};
  bytes += header;
  if (literal.size() == 0) return bytes;
  const std::int64_t width = byte_size(literal.dtype);
  bytes += text_of(literal.storage).substr(literal.layout.offset * width, literal.size() * width);
  return bytes;
}

}  // namespace assay
