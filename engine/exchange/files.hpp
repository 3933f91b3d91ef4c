#pragma once

// What the .npy and .npz sources share.

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "assay/engine/tensor/error.hpp"

namespace assay::engine {

/// Runs `job`, and turns its failure into an `Error` that reads "name(subject): cause".
template <class Job>
auto reporting(std::string_view name, const std::string& subject, const Job& job) {
  try {
    return job();
  } catch (const std::exception& error) {
    throw Error(std::string(name) + "(" + subject + "): " + error.what());
  }
}

/// Has `write` make a new file beside `file`, and then renames it. A failure leaves the old one.
void replace_file(const std::filesystem::path& file,
                  const std::function<void(const std::filesystem::path&)>& write);
void write_bytes(const std::filesystem::path& file, std::string_view bytes);

/// Takes over the storage of a literal that has no offset.
Tensor adopted(Literal literal);
/// `to_npy`, whose errors do not name it.
std::string encoded(const Tensor& x);

}  // namespace assay::engine
