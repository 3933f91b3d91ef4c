#pragma once

// Types into the solver's graph, and out again. Each function throws TypeError.

#include "assay/engine/solver/graph.hpp"

namespace assay::engine::types {

/// Each occurrence of Any as a new size variable.
Type without_any(const Type& type);

/// Bound variables become positions. The type must have no Any.
TermId import_type(Graph& graph, const Type& type);

/// A function as one without parameters, with these terms in their places.
TermId import_instance(Graph& graph, const Type& function, std::span<const TermId> parameters);

/// The type that a term stands for, with every solved hole and size replaced.
Type resolved(const Graph& graph, TermId term);

}  // namespace assay::engine::types
