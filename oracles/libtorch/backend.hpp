#pragma once

#include <memory>

#include "assay/oracles/backend.hpp"

namespace assay::oracles::libtorch {

/// The libtorch that this process links. `remark` follows its version in the declaration.
std::unique_ptr<Backend> make_backend(std::string name, const std::string& remark);

/// Gives libtorch two threads: enough to reach its parallel paths, and the same on any machine.
void start_threads();

}  // namespace assay::oracles::libtorch
