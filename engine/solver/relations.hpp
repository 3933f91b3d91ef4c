#pragma once

// The rules that every solver knows.

#include "assay/engine/solver/solver.hpp"

namespace assay::engine::types {

Progress identity(const Type& relation, Reporter& reporter);
Progress when_known(const Type& relation, Reporter& reporter);
Progress broadcast(const Type& relation, Reporter& reporter);
Progress broadcast_compare(const Type& relation, Reporter& reporter);

/// The shape that two tensors broadcast to. What their sizes do not settle yet is a new size, and
/// is checked when they do.
Dims broadcast_dims(const Type& a, const Type& b, Reporter& reporter);

/// The sizes, if all are constants.
std::optional<std::vector<std::int64_t>> constants_of(const Dims& dims);

}  // namespace assay::engine::types
