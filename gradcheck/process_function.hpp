#pragma once

#include <chrono>

#include "assay/gradcheck/function.hpp"

namespace assay::gradcheck {

/// What a process serves through the protocol's `call` requests.
struct Served {
  std::string name;
  /// The inputs that it brings, if any.
  Leaves inputs;
  Function function;
};

/// Throws oracles::StartError.
Served serve_function(const std::vector<std::string>& command,
                      std::chrono::milliseconds time_limit);

}  // namespace assay::gradcheck
