#pragma once

#include <string>

#include "assay/oracles/backend.hpp"

namespace assay::fuzz {

/// Where and when something was seen.
struct Origin {
  std::uint64_t seed = 0;
  std::string backend;
  std::string backend_version;
  std::string assay_version;
  /// The vector instructions that the CPU has, by which libraries choose their kernels.
  std::string cpu_features;
  /// Seconds since 1970.
  double time = 0;

  static Origin now(std::uint64_t seed, const oracles::Declaration& backend);
};

double seconds_since_1970();

/// Whether this back end calls ATen from C++, and not through Python.
inline bool is_libtorch(std::string_view backend) {
  return backend == "torch" || backend == "torch-1.13";
}

}  // namespace assay::fuzz
