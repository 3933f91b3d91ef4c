#include "assay/engine/exchange/npy.hpp"

#include "assay/core/npy.hpp"
#include "assay/engine/exchange/files.hpp"
#include "assay/engine/tensor/size_limit.hpp"

namespace assay::engine {

std::string to_npy(const Tensor& x) {
  return reporting("to_npy", type_text(x.dtype(), x.shape()), [&] { return encoded(x); });
}

Tensor from_npy(std::string_view bytes) {
  return reporting("from_npy", std::to_string(bytes.size()) + " bytes",
                   [&] { return adopted(read_npy_bytes(bytes, size_limit())); });
}

void save_npy(const std::filesystem::path& file, const Tensor& x) {
  reporting("save_npy", file, [&] {
    replace_file(file, [&](const auto& partial) { write_bytes(partial, encoded(x)); });
  });
}

Tensor load_npy(const std::filesystem::path& file) {
  return reporting("load_npy", file, [&] { return adopted(read_npy_file(file, size_limit())); });
}

}  // namespace assay::engine
