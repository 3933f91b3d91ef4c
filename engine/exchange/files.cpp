#include "assay/engine/exchange/files.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <atomic>
#include <fstream>

#include "assay/core/npy.hpp"
#include "assay/engine/ops/shape.hpp"
#include "assay/engine/tensor/literals.hpp"

namespace assay::engine {

namespace fs = std::filesystem;

void replace_file(const fs::path& file, const std::function<void(const fs::path&)>& write) {
  static std::atomic<std::uint64_t> saves = 0;
  const fs::path target = fs::weakly_canonical(file);
  const fs::file_status old = fs::status(target);
  if (fs::exists(old) && !fs::is_regular_file(old)) throw Error("it is not a regular file");
  const fs::path partial = target.parent_path() / fmt::format(".partial-{}-{}", getpid(), saves++);
  try {
    write(partial);
    if (fs::exists(old)) fs::permissions(partial, old.permissions());
    fs::rename(partial, target);
  } catch (...) {
    std::error_code ignored;
    fs::remove(partial, ignored);
    throw;
  }
}

void write_bytes(const fs::path& file, std::string_view bytes) {
  std::ofstream out(file, std::ios::binary);
  out << bytes;
  out.close();
  if (!out) throw Error("cannot write it: " + std::generic_category().message(errno));
}

Tensor adopted(Literal literal) {
  if (literal.storage.empty()) return from_literal(literal);
  const auto owner = std::make_shared<const std::vector<std::byte>>(std::move(literal.storage));
  return {literal.dtype, std::move(literal.shape), std::move(literal.layout.strides),
          Tensor::Storage(owner, owner->data())};
}

std::string encoded(const Tensor& x) {
  const Tensor reversed =
      x.strided({x.shape().rbegin(), x.shape().rend()}, {x.strides().rbegin(), x.strides().rend()});
  const bool is_column_major = is_contiguous(reversed);
  return npy_bytes(to_literal(is_column_major ? x : contiguous(x)));
}

}  // namespace assay::engine
