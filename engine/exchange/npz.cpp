// An .npz file is a zip archive with one .npy file for each name.

#include <zip.h>

#include <list>
#include <memory>

#include "assay/core/npy.hpp"
#include "assay/engine/exchange/files.hpp"
#include "assay/engine/exchange/npy.hpp"
#include "assay/engine/tensor/size_limit.hpp"

namespace assay::engine {
namespace {

namespace fs = std::filesystem;

using Archive = std::unique_ptr<zip_t, decltype(&zip_discard)>;

constexpr std::string_view suffix = ".npy";

Archive opened(const fs::path& file, int flags) {
  int code = 0;
  Archive archive(zip_open(file.c_str(), flags, &code), zip_discard);
  if (archive) return archive;
  zip_error_t error;
  zip_error_init_with_code(&error, code);
  const std::string cause = zip_error_strerror(&error);
  zip_error_fini(&error);
  throw Error(cause);
}

void require_success(bool succeeded, const Archive& archive) {
  if (!succeeded) throw Error(zip_strerror(archive.get()));
}

/// The entries, if they claim to unpack to no more than the size limit.
std::vector<zip_stat_t> entries_of(const Archive& archive) {
  std::vector<zip_stat_t> entries(zip_get_num_entries(archive.get(), 0));
  auto room = static_cast<std::uint64_t>(size_limit());
  for (std::size_t i = 0; i < entries.size(); ++i) {
    require_success(zip_stat_index(archive.get(), i, 0, &entries[i]) == 0, archive);
    if (entries[i].size > room) refuse_size("the unpacked archive");
    room -= entries[i].size;
  }
  return entries;
}

Tensor unpacked(const Archive& archive, const zip_stat_t& entry) {
  const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> stream(
      zip_fopen_index(archive.get(), entry.index, 0), zip_fclose);
  require_success(stream != nullptr, archive);
  const auto read = [&](std::span<std::byte> buffer) {
    const std::int64_t count = zip_fread(stream.get(), buffer.data(), buffer.size());
    if (count < 0) throw Error(zip_file_strerror(stream.get()));
    return count;
  };
  return adopted(read_npy({static_cast<std::int64_t>(entry.size), read}, size_limit()));
}

NamedTensors read_archive(const fs::path& file) {
  if (fs::exists(file) && !fs::is_regular_file(file)) throw Error("it is not a regular file");
  const Archive archive = opened(file, ZIP_RDONLY);
  NamedTensors tensors;
  for (const zip_stat_t& entry : entries_of(archive)) {
    std::string_view name = entry.name;
    if (name.ends_with(suffix)) name.remove_suffix(suffix.size());
    const Tensor x = reporting("entry", entry.name, [&] { return unpacked(archive, entry); });
    if (!tensors.emplace(name, x).second) throw Error("two arrays are named " + std::string(name));
  }
  return tensors;
}

/// `bytes` must outlive the archive.
void add_entry(const Archive& archive, const std::string& name, const std::string& bytes,
               Compression compression) {
  if (name.size() > ZIP_UINT16_MAX || name.find('\0') != std::string::npos) {
    throw Error("a name is too long, or has a null character");
  }
  zip_source_t* source = zip_source_buffer(archive.get(), bytes.data(), bytes.size(), 0);
  require_success(source != nullptr, archive);
  const std::int64_t index = zip_file_add(archive.get(), name.c_str(), source, ZIP_FL_ENC_UTF_8);
  if (index < 0) zip_source_free(source);
  require_success(index >= 0, archive);
  const int method = compression == Compression::stored ? ZIP_CM_STORE : ZIP_CM_DEFLATE;
  // NumPy's level and date, 1980-01-01, so that equal tensors give equal files.
  constexpr int level = 6, date = (1 << 5) + 1;
  require_success(zip_set_file_compression(archive.get(), index, method, level) == 0 &&
                      zip_file_set_dostime(archive.get(), index, 0, date, 0) == 0,
                  archive);
}

void write_archive(const fs::path& file, const NamedTensors& tensors, Compression compression) {
  // libzip will not write an archive without entries, which is just its end record.
  if (tensors.empty()) return write_bytes(file, "PK\5\6" + std::string(18, '\0'));
  std::list<std::string> contents;
  Archive archive = opened(file, ZIP_CREATE | ZIP_TRUNCATE);
  for (const auto& named : tensors) {
    const std::string name = named.first + std::string(suffix);
    contents.push_back(reporting("entry", name, [&] { return encoded(named.second); }));
    add_entry(archive, name, contents.back(), compression);
  }
  // Closing frees the archive only if it succeeds.
  zip_t* const closing = archive.release();
  if (zip_close(closing) != 0) require_success(false, Archive(closing, zip_discard));
}

}  // namespace

void save_npz(const fs::path& file, const NamedTensors& tensors, Compression compression) {
  reporting("save_npz", file, [&] {
    replace_file(file,
                 [&](const fs::path& partial) { write_archive(partial, tensors, compression); });
  });
}

NamedTensors load_npz(const fs::path& file) {
  return reporting("load_npz", file, [&] { return read_archive(file); });
}

}  // namespace assay::engine
