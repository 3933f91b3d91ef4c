#pragma once

#include <memory>

#include "assay/engine/program/run.hpp"
#include "assay/oracles/backend.hpp"

namespace assay::oracles {

/// The project's own tensor engine, run in this process.
std::unique_ptr<Backend> engine_backend(engine::Dispatch dispatch = engine::run_operator);

}  // namespace assay::oracles
