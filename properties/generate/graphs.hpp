#pragma once

#include "assay/core/program.hpp"
#include "assay/properties/generate/random.hpp"
#include "assay/properties/generate/scope.hpp"

namespace assay::properties {

/// The part of a scope that suits a compiler's programs.
Scope for_graphs(Scope scope);

/// Returns what no step reads, unless it was written to an input, and now and then another result.
Program with_few_outputs(Program program, Random& random);

/// A valid program for a compiler: small tensors, the steps that compilers rewrite, writes if the
/// back end takes them, and only some results among the outputs. A third end in a vjp.
std::optional<Program> draw_graph(std::uint64_t seed, const Scope& scope);

}  // namespace assay::properties
