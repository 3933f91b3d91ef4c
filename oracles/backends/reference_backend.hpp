#pragma once

#include <memory>

#include "assay/oracles/backend.hpp"

namespace assay::oracles {

/// Answers every step with the representable values nearest to the truth.
std::unique_ptr<Backend> reference_backend();

}  // namespace assay::oracles
