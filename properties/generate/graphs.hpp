#pragma once

#include "assay/core/program.hpp"
#include "assay/properties/generate/scope.hpp"

namespace assay::properties {

/// A valid program for a compiler: small tensors, the steps that compilers rewrite, writes if the
/// back end takes them, and only some results among the outputs. A third end in a vjp.
std::optional<Program> draw_graph(std::uint64_t seed, const Scope& scope);

}  // namespace assay::properties
