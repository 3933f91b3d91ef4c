#pragma once

#include "assay/engine/solver/graph.hpp"

namespace assay::engine::types {

/// Imports a type that must from now on resolve on its own. Throws TypeError.
TermId import_closed(Graph& graph, const Type& type);

/// Makes two terms equal, in time near the size of their graphs. Throws TypeError with a code, a
/// path and the clashes, and leaves it to the caller to roll back.
void unify_terms(Graph& graph, TermId left, TermId right);

}  // namespace assay::engine::types
