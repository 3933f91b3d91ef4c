#pragma once

#include "assay/engine/program/binding.hpp"

namespace assay::engine {

// One for each family of operators, in tables/.
Bindings unary_table();
Bindings logic_table();
Bindings bits_table();
Bindings scans_table();
Bindings casts_table();
Bindings binary_table();
Bindings ternary_table();
Bindings reductions_table();
Bindings shape_table();
Bindings indexing_table();
Bindings creation_table();
Bindings products_table();
Bindings activations_table();
Bindings normalisation_table();
Bindings layers_table();
Bindings losses_table();
Bindings linear_algebra_table();
Bindings sampling_table();
Bindings transforms_table();
Bindings narrow_table();

/// Null if no table has the operator.
const Binding* find_binding(std::string_view name);

}  // namespace assay::engine
