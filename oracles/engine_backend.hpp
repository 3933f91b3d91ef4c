#pragma once

#include <memory>

#include "assay/oracles/backend.hpp"

namespace assay::oracles {

/// The project's own tensor engine, run in this process.
std::unique_ptr<Backend> engine_backend();

}  // namespace assay::oracles
