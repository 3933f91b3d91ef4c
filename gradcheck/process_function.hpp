#pragma once

#include <chrono>

#include "assay/gradcheck/function.hpp"
#include "assay/gradcheck/report.hpp"

namespace assay::gradcheck {

/// What a process serves through the protocol's `call` requests.
struct Served {
  std::string name;
  /// The inputs that it brings, if any.
  Leaves inputs;
  Function function;
  /// It works only if the process has one.
  Function reference;
  /// Tries other layouts, and watches its memory, if the process can.
  std::function<std::optional<Result>(const Call&)> check_memory;
};

/// Throws oracles::StartError.
Served serve_function(const std::vector<std::string>& command,
                      std::chrono::milliseconds time_limit);

}  // namespace assay::gradcheck
