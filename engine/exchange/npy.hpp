#pragma once

// NumPy's files. Saving refuses bf16 and c32, which NumPy lacks, and replaces an existing file
// only once the new one is complete. Loading obeys `size_limit()`.

#include <filesystem>
#include <map>
#include <string>
#include <string_view>

#include "assay/engine/tensor/tensor.hpp"

namespace assay::engine {

/// The bytes of an .npy file.
std::string to_npy(const Tensor& x);
Tensor from_npy(std::string_view bytes);

void save_npy(const std::filesystem::path& file, const Tensor& x);
Tensor load_npy(const std::filesystem::path& file);

using NamedTensors = std::map<std::string, Tensor>;

/// As numpy.savez and numpy.savez_compressed write them.
enum class Compression { stored, deflated };

void save_npz(const std::filesystem::path& file, const NamedTensors& tensors,
              Compression compression = Compression::stored);
/// The size limit applies to all the arrays together.
NamedTensors load_npz(const std::filesystem::path& file);

}  // namespace assay::engine
