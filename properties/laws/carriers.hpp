#pragma once

#include <functional>

#include "assay/core/program.hpp"

namespace assay::properties {

/// The ways in and out of a library. Each takes data through one of them, and gives what arrives.
/// Any of them may throw.
struct Carriers {
  using OfTensor = std::function<Literal(const Literal&)>;
  using OfProgram = std::function<Program(const Program&)>;

  /// Host scalars or nested lists into a tensor, and a tensor out to them. They are apart so that
  /// two mistakes cannot cancel. The tensor is not empty, and its rank at most `deepest_list`.
  OfTensor from_host, to_host;
  OfTensor npy, dlpack, reply;
  /// Only the inputs are stored.
  OfProgram npz, compressed_npz;
  OfProgram notation, request;
};

inline constexpr std::size_t deepest_list = 3;

const Carriers& engine_carriers();

}  // namespace assay::properties
